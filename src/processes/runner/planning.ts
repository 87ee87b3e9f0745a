import { posix } from "node:path";
import { MOST_DRAFTED, readDraft } from "../../ground/plans/drafted.ts";
import type { EventOfType } from "../../ground/protocol/attempt-event.ts";
import type { PlanSpec } from "../../ground/protocol/attempt-spec.ts";
import type { DraftedPlan } from "../../ground/protocol/drafted-plan.ts";
import { messageOf } from "../../ground/protocol/errors.ts";
import { indented } from "../../ground/protocol/evidence-wording.ts";
import type { Closing } from "../../ground/protocol/revision.ts";
import { counted } from "../../ground/protocol/wording.ts";
import type { Assignment } from "./assignment.ts";
import { type Attempt, failure } from "./attempt.ts";
import type { Box } from "./box.ts";
import { statementIn } from "./closing.ts";
import { converse } from "./conversation.ts";
import type { Guard } from "./gate/guard.ts";
import type { HarnessEvent } from "./harnesses/harness.ts";
import type { Delivery } from "./inbox.ts";
import { endsToWait } from "./last-words.ts";
import { readLeftFile } from "./workspace/left-file.ts";

const FILE = "colibri-plan.yaml";
const MOST_CORRECTIONS = 3;

type Planned = Pick<EventOfType<"ended">, "closing" | "plan" | "waits">;

function briefingFor(file: string, { check }: PlanSpec): string {
  const verify = check
    ? `Every task must pass the check below. Give \`verify\` only for a further command that it must pass too.\n\n${indented(check.command)}`
    : "Give each task a `verify`: shell text that runs this repository's tests, and exits with 0 only if they pass. Try it first.";
  return `You are planning, unattended, for Colibri. Do not do the work: nothing that you change is kept. Read the \
repository, and divide the goal above into tasks for other agents. The operator reads your plan before any of it runs.

- Make each task small enough to review in a few minutes, and whole enough to land alone, with its own tests. Use as few as will do, and at most ${MOST_DRAFTED}.
- An agent sees only its own task, and not the goal, the plan or this conversation. So a description says what to do, where, why, and what shows that it is done.
- A task starts from the work of those that it depends on. All others run at the same time, so they should touch different files.

${verify}

Write the plan to ${file}, with these keys and no others:

\`\`\`yaml
tasks:
  - name: page
    title: List invoices on a page
    description: |
      What to do, and what shows that it is done.
    depends_on: [schema] # names in this plan
    verify: npm test
    files: [src/invoices/page.ts, test/invoices.test.ts] # all that it will add or change, from the top of the repository
\`\`\`

If you cannot plan without an answer, call the colibri_ask_operator tool. End your last message with these two lines:

Outcome: "finished", or "blocked" if no plan can be made
Summary: a few sentences on the plan, what you assumed, and what it leaves out`;
}

/** Sees to it that an agent leaves a plan that can be submitted. */
class Planner implements Assignment<Planned> {
  readonly setting: (string | undefined)[];
  readonly unlogged: string[];
  readonly isFinished = true;
  private statement?: Closing;
  private read: DraftedPlan | string = "";
  private corrections = 0;
  private toldOfOverlaps = false;
  private waits = false;
  private readonly attempt: Attempt;
  private readonly box: Box;
  private readonly spec: PlanSpec;

  constructor(attempt: Attempt, box: Box, spec: PlanSpec) {
    this.attempt = attempt;
    this.box = box;
    this.spec = spec;
    this.unlogged = [briefingFor(this.file, spec)];
    this.setting = [attempt.spec.prompt, ...this.unlogged, attempt.spec.recap];
  }

  private get file(): string {
    return posix.join(this.box.cwd, FILE);
  }

  hear(event: HarnessEvent): void {
    if (event.type === "message") this.statement = statementIn(event.text) ?? this.statement;
  }

  forget(): void {
    this.statement = undefined;
  }

  private async readFile(): Promise<DraftedPlan | string> {
    const bytes = await readLeftFile(this.box, this.file);
    if (bytes === undefined) return `There is no plan in ${this.file}.`;
    const text = Buffer.from(bytes, "latin1").toString();
    return Promise.try(readDraft, text, FILE, this.spec.check).catch(messageOf);
  }

  async question(): Promise<Delivery | undefined> {
    const { inbox } = this.attempt;
    this.waits = await endsToWait(this.attempt);
    this.read = await this.readFile();
    const message = inbox.take();
    if (message || this.waits || this.statement?.outcome === "blocked") return message;
    if (typeof this.read === "string") {
      const text = `Colibri cannot take your plan:\n\n${indented(this.read)}\n\nPut that right in ${this.file}.`;
      return this.corrections++ < MOST_CORRECTIONS ? { text, upTo: 0 } : undefined;
    }
    if (this.toldOfOverlaps || this.read.warnings.length === 0) return undefined;
    this.toldOfOverlaps = true;
    const advice =
      "If they would change the same lines, have one depend on the other. Otherwise leave the plan as it is.";
    return { text: `${indented(this.read.warnings.join("\n"))}\n\n${advice}`, upTo: 0 };
  }

  ending(): Planned {
    const { read, statement } = this;
    if (this.waits) return { waits: true };
    if (statement?.outcome === "blocked") return { closing: statement };
    if (typeof read === "string") throw failure("agent_error", `It left no plan that can be used. ${read}`);
    const summary = `It has ${counted(read.tasks.length, "task")}.`;
    return { plan: read, closing: statement ?? { outcome: "finished", summary, stated: true } };
  }
}

/** The course of a task whose agent writes a plan, and changes nothing. */
export async function draftPlan(attempt: Attempt, box: Box, guard: Guard, spec: PlanSpec): Promise<Planned> {
  // A workspace stays on the machine that it was made on, and retention may have removed it.
  const isLost = spec.earlier && (await readLeftFile(box, posix.join(box.cwd, FILE))) === undefined;
  const about = isLost
    ? `Your plan's file is gone, so write it again. It held: ${JSON.stringify(spec.earlier)}`
    : undefined;
  return converse(attempt, box, guard, () => new Planner(attempt, box, spec), about);
}
