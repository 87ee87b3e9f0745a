import type { GradingInput, Sorted, SortedChange } from "./files/sorting.ts";
import { type Lab, patienceAfter, type Run } from "./lab.ts";
import { type SettledRun, settle } from "./repeats.ts";
import type { Edits } from "./trees.ts";

/** A revision whose check has passed, and the means to run that check on edited copies of it. */
export class Inquiry {
  readonly lab: Lab;
  readonly question: GradingInput;
  readonly sorted: Sorted;
  readonly head: SettledRun;
  readonly base: SettledRun;
  /** The changed files that hold tests or check settings. */
  readonly checkChanges: SortedChange[];
  readonly flaky: Set<string>;
  private readonly tried = new Set<string>();

  constructor(lab: Lab, question: GradingInput, sorted: Sorted, head: SettledRun, base: SettledRun) {
    this.lab = lab;
    this.question = question;
    this.sorted = sorted;
    this.head = head;
    this.base = base;
    this.checkChanges = sorted.changes.filter(({ alters }) => alters);
    this.flaky = new Set([...head.flaky, ...base.flaky]);
  }

  /** Runs the check on the edited revision, and again if it fails. */
  async settle(edits: Edits): Promise<SettledRun> {
    const commit = await this.compose(this.question.head, edits);
    const settled = await settle(this.lab, commit, { timeoutMs: patienceAfter(this.head, this.base) });
    for (const id of settled.flaky) this.flaky.add(id);
    return settled;
  }

  /** For an experiment that is expected to fail. */
  async runOnce(edits: Edits, commit = this.question.head): Promise<Run> {
    const timeoutMs = patienceAfter(this.head, this.base);
    return this.lab.run(await this.compose(commit, edits), { repeat: 0, timeoutMs });
  }

  async passes(edits: Edits, commit?: string): Promise<boolean> {
    return (await this.runOnce(edits, commit)).ending === "passed";
  }

  /** How many trees the check was run on, apart from the base. */
  async runs(): Promise<number> {
    const given = await Promise.all([this.question.base, this.question.head].map((one) => this.lab.trees.treeOf(one)));
    return this.tried.difference(new Set(given)).size + 1;
  }

  private async compose(commit: string, edits: Edits): Promise<string> {
    const composed = await this.lab.trees.compose(commit, edits);
    this.tried.add(await this.lab.trees.treeOf(composed));
    return composed;
  }
}
