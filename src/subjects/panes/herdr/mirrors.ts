import { z } from "zod";
import { SELF } from "../../../ground/host/self.ts";
import type { Ground } from "../../../ground/ledger/subject.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import type { Pane } from "../../../ground/protocol/pane.ts";
import { plain } from "../../../ground/protocol/plain-text.ts";
import { taskWithId } from "../../tasks/row.ts";
import { openPanes, paneOfTask, paneView } from "../lifecycle.ts";
import { ask, isAtPrompt, isHerdrError, readSnapshot, type Snapshot } from "./wire.ts";

/** The agent that Colibri reports in its own panes, which is also how it knows them again after a restart. */
export const OWN_AGENT = "colibri";
const WORKSPACE = "colibri";
const LABEL_LENGTH = 60;

const NewWorkspace = z.object({ workspace: z.object({ workspace_id: z.string() }) });
const NewTab = z.object({ layout: z.object({ focused_pane_id: z.string() }) });

/** herdr has no state for an error, and `done` is its own to give. */
function reportOf({ state, needsAttention, reason, stalled }: Pane): { state: string; message?: string } {
  if (needsAttention) return { state: "blocked", message: stalled ? "stalled" : reason };
  return { state: state === "working" ? "working" : "idle", message: reason };
}

/**
 * The panes in herdr that show Colibri's tasks. Each runs `colibri logs --follow` and ends with its task, so the agent
 * itself stays in its sandbox, and Colibri never has to close a pane.
 */
export class Mirrors {
  private readonly ground: Ground;
  private readonly path: string;
  /** By task id. */
  private shown = new Map<string, { paneId: string; reported?: string }>();
  /** Unfinished tasks that have had a pane. One that the operator closes stays closed. */
  private readonly offered = new Set<string>();
  private queue: Promise<unknown> = Promise.resolve();
  private seq = 0;

  constructor(ground: Ground, path: string) {
    this.ground = ground;
    this.path = path;
  }

  /** Whether herdr is behind on this pane. */
  isBehindOn(pane: Pane): boolean {
    const shown = this.shown.get(pane.id);
    if (pane.state === "done" || pane.state === "error") this.offered.delete(pane.id);
    return shown ? shown.reported !== JSON.stringify(reportOf(pane)) : this.isDue(pane);
  }

  /** A herdr that has restarted has neither the panes nor the reports. */
  forget(): void {
    this.shown.clear();
    this.offered.clear();
  }

  /** Opens the panes that are due, and reports the states that have changed. */
  catchUp(snapshot: Snapshot): Promise<void> {
    return this.inTurn(async () => {
      this.recognise(snapshot);
      const { ledger, config } = this.ground;
      const open = config.current.herdr.open_panes ? openPanes(ledger) : [];
      const due = open.map((row) => paneView(ledger, row)).filter((pane) => this.isDue(pane));
      // One that herdr refuses is not asked for again and again.
      for (const { id } of due) this.offered.add(id);
      const workspace = due.length > 0 ? await this.workspaceIn(snapshot) : "";
      for (const pane of due) await this.openTab(workspace, pane, snapshot);
      for (const id of this.shown.keys()) {
        const task = taskWithId(ledger, id);
        const row = task && paneOfTask(ledger, task.no);
        if (row) await this.report(paneView(ledger, row));
      }
    });
  }

  /** Gives herdr's id of the pane that shows a task, opening one if there is none. */
  open(pane: Pane): Promise<string> {
    return this.inTurn(async () => {
      const snapshot = await readSnapshot(this.path);
      this.recognise(snapshot);
      return this.shown.get(pane.id)?.paneId ?? this.openTab(await this.workspaceIn(snapshot), pane, snapshot);
    });
  }

  private isDue({ id, live, terminal }: Pane): boolean {
    return this.ground.config.current.herdr.open_panes && live && !terminal && !this.offered.has(id);
  }

  private inTurn<Value>(job: () => Promise<Value>): Promise<Value> {
    const result = this.queue.then(job);
    this.queue = result.catch(() => {});
    return result;
  }

  /** A pane that was opened here is known by its id, and any other by the task id that starts its tab's label. */
  private recognise({ panes, tabs }: Snapshot): void {
    const known = [...this.shown];
    this.shown = new Map();
    for (const { pane_id, tab_id } of panes.filter(({ agent }) => agent === OWN_AGENT)) {
      const [labelled = ""] = tabs.find((tab) => tab.tab_id === tab_id)?.label?.split(" ") ?? [];
      const [id, shown] = known.find(([, { paneId }]) => paneId === pane_id) ?? [labelled, { paneId: pane_id }];
      this.shown.set(id, shown);
      if (!known.some(([other]) => other === id)) this.offered.add(id);
    }
  }

  private async workspaceIn({ workspaces }: Snapshot): Promise<string> {
    const create = async (): Promise<{ workspace_id: string }> =>
      (await ask(this.path, "workspace.create", { label: WORKSPACE, focus: false }, NewWorkspace)).workspace;
    return (workspaces.find(({ label }) => label === WORKSPACE) ?? (await create())).workspace_id;
  }

  /** A herdr that restarts brings a task's tab back as a shell. That is used again, unless someone is working in it. */
  private async leftBehind(workspace: string, label: string, { tabs, panes }: Snapshot): Promise<string | undefined> {
    const tab = tabs.find((one) => one.label === label && one.workspace_id === workspace);
    const [only, ...others] = panes.filter(({ tab_id }) => tab_id === tab?.tab_id);
    return only && others.length === 0 && (await isAtPrompt(this.path, only.pane_id)) ? only.tab_id : undefined;
  }

  /** A layout takes an argv, so no text of the task's ever passes through a shell. */
  private async openTab(workspace_id: string, pane: Pane, snapshot: Snapshot): Promise<string> {
    const command = [SELF, "logs", pane.id, "--follow", "--last", "200", "--socket", this.ground.paths.socket];
    const tab_label = clipEnd(`${pane.id} ${plain(pane.title)}`, LABEL_LENGTH);
    const tab_id = await this.leftBehind(workspace_id, tab_label, snapshot);
    const params = {
      ...(tab_id ? { tab_id } : { workspace_id }),
      tab_label,
      focus: false,
      root: { type: "pane", command },
    };
    const paneId = (await ask(this.path, "layout.apply", params, NewTab)).layout.focused_pane_id;
    this.offered.add(pane.id);
    this.shown.set(pane.id, { paneId });
    await this.report(pane);
    return paneId;
  }

  private async report(pane: Pane): Promise<void> {
    const shown = this.shown.get(pane.id);
    const report = reportOf(pane);
    if (!shown || shown.reported === JSON.stringify(report)) return;
    // herdr ignores a number that is not above the last, which an earlier daemon may have sent.
    this.seq = Math.max(this.seq + 1, this.ground.clock.now());
    const params = { pane_id: shown.paneId, source: "custom:colibri", agent: OWN_AGENT, seq: this.seq, ...report };
    await ask(this.path, "pane.report_agent", params).catch((error) => {
      if (!isHerdrError(error, "pane_not_found")) throw error;
    });
    shown.reported = JSON.stringify(report);
  }
}
