import type { ContentBlock, SessionConfigOption, StopReason } from "@agentclientprotocol/sdk";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { isFinished } from "../../../ground/protocol/statuses.ts";
import { checkoutAt } from "../../mcp/editor-context.ts";
import { findCommand } from "./commands.ts";
import { Follower } from "./follower.ts";
import type { Panel } from "./panel.ts";
import { readPrompt } from "./prompt.ts";
import { said } from "./updates.ts";

const TITLE_LENGTH = 200;
const ANY_AGENT = "*";
const SCREENED = "The gate is screening this message. Send /follow to see what comes of it.";

/** A thread of the editor's panel, which is one task. Its id is the task's key, so the daemon alone remembers it. */
export class Thread {
  readonly panel: Panel;
  follower?: Follower;
  private agent = ANY_AGENT;
  private turn?: { stopped: AbortController; submitted?: Promise<unknown> };
  private stopping?: Promise<unknown>;
  private readonly key: string;
  private readonly cwd: string;

  constructor(panel: Panel, key: string, cwd: string) {
    this.panel = panel;
    this.key = key;
    this.cwd = cwd;
  }

  /** Replays the thread's task, if it has one, and goes on following it. */
  async load(): Promise<void> {
    const [task] = (await this.panel.daemon.call("task.keyed", { prefix: this.key, limit: 1 })).tasks;
    if (task?.key !== this.key) return;
    const follower = new Follower(this.panel, task.id);
    this.follower = follower;
    this.agent = task.agent ?? ANY_AGENT;
    if (await follower.replay()) setImmediate(() => void follower.follow().catch(() => {}));
  }

  async options(): Promise<SessionConfigOption[]> {
    const { agents } = await this.panel.daemon.call("status");
    const options = [
      { value: ANY_AGENT, name: "Any agent" },
      ...agents.map(({ name, model }) => ({ value: name, name, description: model })),
    ];
    return [{ id: "agent", name: "Agent", category: "model", type: "select", currentValue: this.agent, options }];
  }

  chooseAgent(agent: string): void {
    if (this.follower) throw new ColibriError("CONFLICT", "This thread's task has its agent. Start a new thread.");
    this.agent = agent;
  }

  async prompt(blocks: ContentBlock[]): Promise<StopReason> {
    const turn: Thread["turn"] = { stopped: new AbortController() };
    const { signal } = turn.stopped;
    const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
    const answer = async (): Promise<void> => {
      // A message to a task that is still stopping would not set it going again.
      await this.stopping;
      const repo = await checkoutAt(this.cwd);
      const { typed, attached } = readPrompt(blocks, repo);
      const command = findCommand(typed);
      if (command) return command(this);
      if (signal.aborted) return;
      turn.submitted = this.submit([typed, ...attached].join("\n\n"), repo);
      if (await turn.submitted) await this.follower?.follow();
    };
    this.turn = turn;
    await Promise.race([answer(), stopped]).finally(() => {
      if (this.turn === turn) this.turn = undefined;
    });
    return signal.aborted ? "cancelled" : "end_turn";
  }

  /** Stops the task that this turn set going. Its work is saved, and the next prompt carries on from there. */
  cancel(): void {
    const { turn, panel } = this;
    if (!turn) return;
    turn.stopped.abort();
    const stop = async ({ id }: Follower): Promise<void> => {
      await panel.patient.call("task.cancel", { id });
      await panel.patient.call("task.wait", { id });
      await this.follower?.follow();
    };
    // It fails when the task has finished meanwhile.
    this.stopping = turn.submitted?.then(() => this.follower && stop(this.follower)).catch(() => {}) ?? this.stopping;
  }

  /** Gives whether there is now something to follow. */
  private async submit(text: string, repo: string | undefined): Promise<boolean> {
    const { panel } = this;
    if (this.follower) {
      const { task } = await panel.daemon.call("task.reply", { id: this.follower.id, text });
      if (isFinished(task.status)) await panel.show(said(SCREENED));
      return !isFinished(task.status);
    }
    const [line = "", ...rest] = text.split("\n");
    const title = clipEnd(line.trim(), TITLE_LENGTH);
    const description = title === line.trim() ? rest.join("\n").replace(/^\s*\n/, "") : text;
    const agent = this.agent === ANY_AGENT ? undefined : this.agent;
    const { task, warnings = [] } = await panel.daemon.call("task.intake", {
      key: this.key,
      title,
      description,
      repo,
      agent,
      // The panel is a conversation with one agent.
      bestOf: 1,
    });
    this.follower = new Follower(panel, task.id);
    await panel.show({ sessionUpdate: "session_info_update", title });
    const where = repo ? "" : ` ${this.cwd} is not a git checkout, so it works in an empty directory.`;
    await panel.show(said([`*Task ${task.id}.*${where}`, ...warnings].join(" ")));
    return true;
  }
}
