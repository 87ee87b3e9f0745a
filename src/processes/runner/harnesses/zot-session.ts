import { appendFileSync, existsSync, lstatSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { removeTree } from "../../../ground/host/files.ts";
import type { Attempt } from "../attempt.ts";
import type { HarnessContext } from "./harness.ts";

const MAX_BYTES = 256 * 1024 * 1024;

/** Content, as zot's events give it. */
export interface Block {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  args?: unknown;
}

/** The same as its session files have it. An event has no image's data and no reasoning. */
const stored = (content: Block[]): object[] =>
  content.flatMap(({ type, text, id, name, args }): object[] => {
    if (type === "tool_call") return [{ id, name, arguments: args ?? {} }];
    return type === "text" ? [{ text }] : [];
  });

const fileOf = ({ task }: Attempt): string => join(task.conversation, "zot.jsonl");

/** It may have come from another machine, so a link does not count. */
export const hasSession = (attempt: Attempt): boolean =>
  lstatSync(fileOf(attempt), { throwIfNoEntry: false })?.isFile() === true;

/**
 * A conversation with zot, in the format of zot's session files. zot saves only when a turn ends, and a pause or a crash
 * comes before that. So each message is noted as it is reported, and zot's own file, which also has the model's
 * reasoning, replaces those notes after a whole turn.
 */
export class ZotSession {
  private readonly context: HarnessContext;
  private readonly file: string;
  /** The results of one reply's calls, which zot wants in one message. */
  private results: object[] = [];
  private isKept: boolean;
  private turns = 0;

  constructor(context: HarnessContext) {
    this.context = context;
    this.file = fileOf(context.attempt);
    this.isKept = context.resume !== undefined;
  }

  /** Gives the path of a copy for zot to carry on in. */
  beginTurn(): string {
    const { box, attempt } = this.context;
    if (!this.isKept) {
      removeTree(attempt.task.conversation);
      mkdirSync(attempt.task.conversation);
      this.write({ type: "meta", meta: { id: attempt.id, cwd: box.cwd, started: new Date() } });
    }
    return box.provide("scratch", this.nameOf(++this.turns), readFileSync(this.file));
  }

  add(role: "user" | "assistant", content: Block[]): void {
    this.flush();
    this.message(role, stored(content));
    if (role === "user" || this.isKept) return;
    this.isKept = true;
    this.context.emit({ type: "conversation", id: this.context.attempt.id });
  }

  addResult(call_id: string, content: Block[], is_error: boolean): void {
    this.results.push({ call_id, content: stored(content), is_error });
  }

  flush(): void {
    if (this.results.length > 0) this.message("tool", this.results.splice(0));
  }

  /** Takes what zot saved. The agent could have put anything in its place, so it is looked at once out of reach. */
  adopt(): void {
    const saved = join(this.context.attempt.directory.scratch, this.nameOf(this.turns));
    const taken = `${this.file}.new`;
    if (!existsSync(saved)) return;
    removeTree(taken);
    renameSync(saved, taken);
    const stats = lstatSync(taken);
    if (stats.isFile() && stats.size <= MAX_BYTES) renameSync(taken, this.file);
    else removeTree(taken);
  }

  private nameOf(turn: number): string {
    return `zot-session-${turn}.jsonl`;
  }

  private message(role: string, content: object[]): void {
    this.write({ type: "message", message: { role, content, time: new Date() } });
  }

  private write(row: object): void {
    appendFileSync(this.file, `${JSON.stringify(row)}\n`);
  }
}
