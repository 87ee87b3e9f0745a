import { basename } from "node:path";
import type { Ground } from "../../../ground/ledger/subject.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import { HERDR_PREFIX } from "../../../ground/protocol/herdr.ts";
import type { Pane, PaneState } from "../../../ground/protocol/pane.ts";
import { OWN_AGENT } from "./mirrors.ts";
import type { HerdrPane, Snapshot } from "./wire.ts";

const TEXT_LENGTH = 200;
const STATES: Record<string, PaneState> = { working: "working", blocked: "blocked", done: "done" };

interface Guest {
  pane: Pane;
  source: HerdrPane;
}

function paneOf(source: HerdrPane, name: string | null | undefined): Omit<Pane, "startedAt" | "lastEventAt"> {
  const agent = clipEnd(source.display_agent || source.agent || "", TEXT_LENGTH);
  const state = STATES[source.agent_status] ?? "idle";
  const title = source.label || source.title || name || (source.cwd ? `${agent} in ${basename(source.cwd)}` : agent);
  return {
    id: HERDR_PREFIX + source.pane_id,
    title: clipEnd(title, TEXT_LENGTH),
    agent,
    harness: agent,
    state,
    detail: state === "blocked" ? "It waits for you in its terminal." : undefined,
    terminal: "herdr",
    live: true,
    stalled: false,
    needsAttention: state === "blocked",
    costUsd: null,
  };
}

/** The agents that someone runs in herdr's panes. herdr holds the truth, so nothing of them is stored. */
export class Guests {
  private known = new Map<string, Guest>();
  private readonly ground: Ground;

  constructor(ground: Ground) {
    this.ground = ground;
  }

  get panes(): Pane[] {
    return [...this.known.values()].map(({ pane }) => pane);
  }

  find(id: string): Guest | undefined {
    return this.known.get(id);
  }

  /** Takes the agents in a snapshot in place of those known, and announces the difference. */
  update({ panes, agents }: Pick<Snapshot, "panes" | "agents">): void {
    const now = this.ground.clock.now();
    const before = this.known;
    const changed: Pane[] = [];
    this.known = new Map();
    for (const source of panes.filter(({ agent }) => agent && agent !== OWN_AGENT)) {
      const seen = paneOf(source, agents.find(({ pane_id }) => pane_id === source.pane_id)?.name);
      const earlier = before.get(seen.id)?.pane;
      const same = earlier && Bun.deepEquals({ ...earlier, ...seen }, earlier);
      const pane = same ? earlier : { ...seen, startedAt: earlier?.startedAt ?? now, lastEventAt: now };
      if (!same) changed.push(pane);
      this.known.set(pane.id, { pane, source });
    }
    const removed = [...before.keys()].filter((id) => !this.known.has(id));
    if (changed.length + removed.length === 0) return;
    this.ground.ledger.writeLater("announce herdr's agents", (tx) => {
      for (const pane of changed) tx.emit("pane.changed", { pane });
      for (const id of removed) tx.emit("pane.removed", { id });
    });
  }
}
