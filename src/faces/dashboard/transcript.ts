import { Link } from "../../ground/client/link.ts";
import type { TranscriptEntry } from "../../ground/protocol/attempt-event.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import { messageOf } from "../../ground/protocol/errors.ts";
import { isFinished } from "../../ground/protocol/statuses.ts";
import type { Dashboard } from "./dashboard.ts";
import { concernsTask } from "./queries.ts";
import { PHASES, type Phrase } from "./wording.ts";

/** How many entries a dashboard holds of one transcript. */
export const ENTRIES_KEPT = 1000;
const DETAIL_LENGTH = 300;

const VERDICTS: Record<string, Phrase> = {
  allow: { text: "allowed", tone: "good" },
  require_grant: { text: "held", tone: "warning" },
  block: { text: "blocked", tone: "bad" },
};

export const verdictWording = (decision: string): Phrase => VERDICTS[decision] ?? { text: decision };

/** Verdicts that come from the operator's answer or the task's state carry these in place of a rule's name. */
const NO_RULES = ["approved", "denied", "expired", "granted", "approval-used", "stopping"];

/** The rule behind a verdict, if it was a rule. Any other verdict's reason says all that there is to say. */
export const ruleBehind = (rule: string): string | undefined => (NO_RULES.includes(rule) ? undefined : rule);

/** What Colibri itself says of an entry, as against what an agent or a program said. */
export function remarkOn({ attempt, event }: TranscriptEntry): Phrase | undefined {
  switch (event.type) {
    case "started":
      return event.confinement === "none"
        ? { text: `Attempt ${attempt}, with no sandbox`, tone: "warning" }
        : { text: `Attempt ${attempt}, in ${event.confinement}` };
    case "phase": {
      const text = PHASES[event.phase];
      return text === undefined ? undefined : { text, tone: "quiet" };
    }
    case "note":
      return { text: event.text, tone: "warning" };
    case "idle":
      return { text: "Waiting for a message", tone: "quiet" };
    case "checked":
      return event.exitCode === 0
        ? { text: "The check passed", tone: "good" }
        : { text: `The check failed with exit code ${event.exitCode}`, tone: "bad" };
    case "ended": {
      const { outcome } = event;
      if (!("detail" in outcome)) return undefined;
      const text = `Attempt ${attempt} ended: ${clipEnd(outcome.detail, DETAIL_LENGTH)}`;
      return { text, tone: outcome.kind === "failed" ? "bad" : "warning" };
    }
    default:
      return undefined;
  }
}

/** The end of a task's transcript, as it grows. It has its own connection, since only closing one ends a wait. */
export class Transcript {
  entries?: TranscriptEntry[];
  problem?: string;
  private readonly link: Link;
  private readonly unlisten: () => void;
  private taskChanged = Promise.withResolvers<void>();

  constructor(dashboard: Dashboard, id: string, changed: () => void) {
    this.link = new Link(dashboard.open);
    this.unlisten = dashboard.listen((event) => {
      if (!event || concernsTask(id, event)) this.taskChanged.resolve();
    });
    this.follow(id, changed).catch((error) => {
      this.problem = messageOf(error);
      changed();
    });
  }

  stop(): void {
    this.unlisten();
    this.link.close();
  }

  private async follow(id: string, changed: () => void): Promise<never> {
    for (;;) {
      this.taskChanged = Promise.withResolvers();
      const from = { after: this.entries?.at(-1)?.no, last: ENTRIES_KEPT, wait: this.entries !== undefined };
      const { task, entries, more } = await this.link.call("task.log", { id, ...from });
      this.entries = [...(this.entries ?? []), ...entries].slice(-ENTRIES_KEPT);
      changed();
      if (!more && isFinished(task.status)) await this.taskChanged.promise;
    }
  }
}
