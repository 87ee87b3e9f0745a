import type { TargetOverview } from "../../../ground/protocol/methods/reading.ts";
import { plain } from "../../../ground/protocol/plain-text.ts";
import { formatChanges } from "../../../ground/protocol/wording.ts";
import { bold, dim } from "../../cli/output.ts";
import type { Offered } from "../../dashboard/action.ts";
import { gradeOf } from "../../dashboard/desk-wording.ts";
import { Feed } from "../../dashboard/feed.ts";
import { stagingQuery } from "../../dashboard/landing.ts";
import { notesOn, STAGING_STATES, type StagingItem, stagingGroups } from "../../dashboard/staging.ts";
import { taskState } from "../../dashboard/wording.ts";
import { Pager } from "../pager.ts";
import type { AppShell, Hint, Screen } from "../screen.ts";
import { paint, spread, wrap, wrapPhrase } from "../text.ts";

function itemLines(item: StagingItem, width: number): string[] {
  const { title, status, changes } = item.task;
  const badge = status === "done" ? gradeOf(item.task) : taskState(item.task);
  const facts = [badge && paint(badge), changes && dim(formatChanges(changes))].filter(Boolean).join("  ");
  const notes = notesOn(item).flatMap((note) => wrapPhrase(note, width - 4));
  return [spread(`  ${plain(title)}`, `  ${facts}`, width), ...notes.map((line) => `    ${line}`)];
}

function targetLines(overview: TargetOverview, width: number): string[] {
  const { repo, target = "the branch that is checked out", staging } = overview;
  const isActive = staging && (staging.tasks.length > 0 || staging.state !== "green");
  const state = isActive ? `  ${dim(plain(staging.branch))} ${paint(STAGING_STATES[staging.state])}` : "";
  return [
    spread(bold(plain(`${target} in ${repo}`)), state, width),
    ...(staging?.detail ? wrapPhrase({ text: staging.detail, tone: "warning" }, width) : []),
    ...stagingGroups(overview).flatMap(({ title, items }) => [
      dim(`${title} (${items.length})`),
      ...items.flatMap((item) => itemLines(item, width)),
    ]),
    "",
  ];
}

/** What is staged for each target, what went back and why. */
export class StagingScreen implements Screen {
  private readonly targets: Feed<TargetOverview[]>;
  private readonly pager = new Pager();
  private readonly land: Offered;

  constructor(shell: AppShell, land: Offered) {
    this.targets = new Feed(shell.dashboard, stagingQuery, shell.redraw);
    this.land = land;
  }

  render(width: number, height: number): string[] {
    const { value, problem } = this.targets;
    const lines = value?.length
      ? value.flatMap((overview) => targetLines(overview, width - 2))
      : wrap(problem ?? (value ? "Nothing is waiting to land." : "Loading…"), width - 2).map(dim);
    return this.pager.view(lines, height).map((line) => ` ${line}`);
  }

  press(key: string): boolean {
    return this.pager.press(key);
  }

  actions(): Offered[] {
    return [this.land];
  }

  hints(actions: Hint[]): Hint[] {
    return [...actions, ["esc", "back"]];
  }

  stop(): void {
    this.targets.stop();
  }
}
