// Evidence in words, for people and for agents. Like all wording, it is not yet escaped for any medium.
import { clipStart } from "./clip.ts";
import type { Alteration, CheckChange, Evidence, LineCount, Mark, Tests } from "./evidence.ts";
import type { Revision } from "./revision.ts";
import { counted } from "./wording.ts";

/** Stands in a list of tests for a failure that names none. */
export const WHOLE_CHECK = "the check as a whole";

const NAMES_IN_A_LINE = 2;
const PARTS_OF_A_NAME = 2;
const NAME_LENGTH = 100;

export const indented = (text: string): string => text.trimEnd().replace(/^/gm, "    ");

/** One name a line. A name is quoted, since anyone's text may be in it. */
export function testLines({ count, names }: Tests): string {
  const more = count > names.length ? [`and ${count - names.length} more`] : [];
  return indented([...names.map((name) => JSON.stringify(name)), ...more].join("\n"));
}

function someOf({ count, names }: Tests, most = NAMES_IN_A_LINE): string {
  const shown = names
    .slice(0, most)
    .map((name) => clipStart(name.split(" > ").slice(-PARTS_OF_A_NAME).join(" > "), NAME_LENGTH));
  return shown.join(", ") + (count > shown.length ? ` and ${count - shown.length} more` : "");
}

const UNREADABLE = { too_much: "it printed or reported too much", malformed: "a report of it is malformed" };

const ALTERATIONS: Record<Alteration["how"], string> = {
  old_check_fails: "the base's tests and check settings fail on the new code",
  old_check_hangs: "the base's tests and check settings hang on the new code",
  skipped: "tests that ran before are skipped",
  not_run: "tests that ran before no longer run",
  failure_ignored: "the check passes though tests fail",
  unreadable: "tests that ran before are missing from what could be read",
  ignores_canary: "the check still passes with a failure planted in its tests",
  ignores_expected: "tests still pass when they expect other values",
  ignores_code: "the check still passes with the code taken away",
  knows_it_is_tested: "the check fails once the code cannot tell that it is being tested",
};

export function alterationLine({ how, tests, files }: Alteration, most?: number): string {
  const about = tests ?? (files && { count: files.length, names: files });
  return ALTERATIONS[how] + (about ? ` (${someOf(about, most)})` : "");
}

export const checkChangeLine = ({ path, kind, change }: CheckChange): string =>
  `${path}: ${kind === "test" ? "tests" : "check settings"} ${change}`;

function gradeLine({ grade }: Pick<Revision, "grade">, evidence: Evidence): string | undefined {
  const { newlyPass, newlyFail, inherited, passing, alterations = [] } = evidence;
  if (grade === "altered") return `Altered: ${alterations.map((one) => alterationLine(one)).join("; ")}.`;
  if (grade === "proven") {
    const verbs = !newlyPass || newlyPass.count === 1 ? ["fails", "passes"] : ["fail", "pass"];
    const what = newlyPass ? counted(newlyPass.count, "test") : "the check";
    return `Proven: ${what} ${verbs[0]} without the change and ${verbs[1]} with it${newlyPass ? ` (${someOf(newlyPass)})` : ""}.`;
  }
  if (grade === "passes") {
    return passing === undefined
      ? "Passes, but nothing shows that the check would fail without the change."
      : `Passes ${counted(passing, "test")}, but none is shown to fail without the change.`;
  }
  const failures = [
    evidence.ending === "hung" && "The check did not end in time.",
    newlyFail && `Newly failing: ${someOf(newlyFail)}.`,
    inherited && `Failing on the base too: ${someOf(inherited)}.`,
  ];
  return failures.filter(Boolean).join(" ") || undefined;
}

export function eyesLine({ needEyes, changed }: LineCount): string | undefined {
  if (changed === 0) return undefined;
  if (needEyes === 0) return "Each changed hunk is tested.";
  return `${needEyes} of ${counted(changed, "changed line")} ${needEyes === 1 ? "needs" : "need"} your eyes.`;
}

/** What is known of a revision, on one line. */
export function evidenceLine(revision: Pick<Revision, "grade" | "evidence" | "lines"> | undefined): string | undefined {
  if (!revision?.evidence) return undefined;
  const { evidence, lines } = revision;
  const parts = [
    gradeLine(revision, evidence),
    lines && eyesLine(lines),
    evidence.flaky && `Flaky: ${someOf(evidence.flaky)}.`,
    evidence.unreadable && `Not all of the check's results could be read: ${UNREADABLE[evidence.unreadable]}.`,
  ];
  return parts.filter(Boolean).join(" ") || undefined;
}

/** The lists of tests in some evidence, each with its label. */
export function testLists({
  newlyPass,
  newlyFail,
  inherited,
  added,
  changed,
  gone,
  flaky,
}: Evidence): [string, Tests][] {
  const lists = {
    "Newly pass": newlyPass,
    "Newly fail": newlyFail,
    "Failed before": inherited,
    "New tests": added,
    Changed: changed,
    "Not run": gone,
    Flaky: flaky,
  };
  return Object.entries(lists).flatMap(([label, tests]): [string, Tests][] => (tests ? [[label, tests]] : []));
}

export const VERDICTS: Record<Mark["verdict"], string> = {
  untested: "no test would miss this",
  build: "without this only the build breaks",
  untried: "there was no time to try this",
};

export function markLine({ path, line, lines, verdict }: Mark): string {
  const place =
    lines > 1
      ? `:${line}-${line + lines - 1}`
      : lines === 1
        ? `:${line}`
        : `, removed ${line > 0 ? `after line ${line}` : "from the top"}`;
  return `${path}${place}: ${VERDICTS[verdict]}`;
}
