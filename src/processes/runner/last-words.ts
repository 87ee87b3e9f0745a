import type { Closing } from "../../ground/protocol/revision.ts";
import type { Assignment } from "./assignment.ts";
import type { Attempt } from "./attempt.ts";
import type { Box } from "./box.ts";
import { briefingFor, closingWithout, lastQuestion, statementIn } from "./closing.ts";
import { converse } from "./conversation.ts";
import type { Guard } from "./gate/guard.ts";
import type { HarnessEvent } from "./harnesses/harness.ts";
import type { Delivery } from "./inbox.ts";
import { aborted } from "./waiting.ts";
import { findLooseEnds } from "./workspace/saving.ts";

/** Whether an agent that has ended its turn is waiting for something. With the daemon away this waits, as its next call would. */
export async function endsToWait({ daemon, signal }: Attempt): Promise<boolean> {
  const answer = await Promise.race([daemon.call("attempt.waits"), aborted(signal)]);
  signal.throwIfAborted();
  return answer?.waits ?? false;
}

/** Follows what an agent says, and sees to it that it ends with a closing statement and no loose ends. */
export class LastWords implements Assignment<Closing | "waits"> {
  readonly setting: (string | undefined)[];
  readonly unlogged: (string | undefined)[];
  private statement?: Closing;
  /** The last message of each turn since it was last given something to do. */
  private turns: string[] = [""];
  private asked = false;
  private waits = false;
  private readonly attempt: Attempt;
  private readonly box: Box;
  private readonly scripted: boolean;

  constructor(attempt: Attempt, box: Box, scripted: boolean) {
    const { spec } = attempt;
    const briefing = spec.longLived ? undefined : briefingFor(spec);
    this.setting = [spec.prompt, briefing, spec.recap];
    this.unlogged = [briefing];
    this.attempt = attempt;
    this.box = box;
    this.scripted = scripted;
  }

  hear(event: HarnessEvent): void {
    if (event.type !== "message" || event.text.trim() === "") return;
    this.statement = statementIn(event.text) ?? this.statement;
    this.turns[this.turns.length - 1] = event.text;
  }

  get isFinished(): boolean {
    return this.statement?.outcome === "finished";
  }

  forget(): void {
    this.statement = undefined;
    this.turns = [""];
  }

  /** It is asked about its statement and its loose ends only once. */
  async question(): Promise<Delivery | undefined> {
    const { attempt, box } = this;
    const { spec, inbox } = attempt;
    if (spec.longLived) return undefined;
    this.waits = await endsToWait(attempt);
    if (this.waits || this.asked || !spec.repo) return inbox.take();
    const text = lastQuestion(this.scripted || this.statement !== undefined, await findLooseEnds(attempt, box));
    const message = inbox.take();
    if (message || text === undefined) return message;
    this.asked = true;
    this.turns.push("");
    return { text, upTo: 0 };
  }

  ending(): Closing | "waits" {
    if (this.waits) return "waits";
    const assumed = closingWithout(this.turns.filter(Boolean));
    const isPlain = this.scripted && assumed.outcome === "finished" && !assumed.summary.includes("?");
    return this.statement ?? { ...assumed, stated: isPlain };
  }
}

/** Has an agent do its task. Gives its closing statement, unless it has ended its turn to wait for something. */
export const work = (attempt: Attempt, box: Box, guard: Guard, aboutWorkspace: string): Promise<Closing | "waits"> =>
  converse(attempt, box, guard, (isScripted) => new LastWords(attempt, box, isScripted), aboutWorkspace);
