import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { statementIn } from "../../src/processes/runner/closing.ts";
import { PROGRAMS, startWith } from "../harnesses/programs.ts";
import { chatModel, withAgent } from "../support/chat-model.ts";
import { startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { actionsOn, closing, filesOn, morning, read } from "./morning.ts";

test.each([
  [
    "Outcome: finished\nSummary: Fixed it.\nCommit message: fix: it\n\nBecause.",
    "finished",
    "Fixed it.",
    "fix: it\n\nBecause.",
  ],
  [
    "Work is over.\r\n\r\n**Outcome:** Partial\r\n**Summary:** Half.\r\nMore.\r\n",
    "partial",
    "Half.\r\nMore.",
    undefined,
  ],
  [
    "```\nOutcome: the check is wrong\nSummary: It wants 3.\nCommit message: `Add sum`\n```",
    "check_wrong",
    "It wants 3.",
    "Add sum",
  ],
  ["- **Summary**: No key.\n- **Outcome**: `blocked`", "blocked", "No key.", undefined],
  ['I did the first part.\nOutcome: "partial"', "partial", "I did the first part.", undefined],
  [
    "Outcome: finished\nOn second thought:\nOutcome: blocked - which database?",
    "blocked",
    "which database?",
    undefined,
  ],
])("a closing statement is read as models write it: %j", (text, outcome, summary, message) => {
  expect(statementIn(text)).toEqual({ outcome, summary, message, stated: true });
});

test.each(['Outcome: one of "finished", "partial"', "The outcome: finished work is nice", "Outcome: unfinished"])(
  "%j is no statement",
  (text) => expect(statementIn(text)).toBeUndefined(),
);

describe.each(Object.keys(PROGRAMS))("%s", (harness) => {
  const { shell } = PROGRAMS[harness];

  test("is briefed, is asked once how it ended, and is taken at its word", async () => {
    const script = [
      shell("echo a > a"),
      { text: "That is it." },
      closing("partial", "Only the first half.", "feat: half"),
    ];
    const { colibri, model, lastSent } = await startWith(harness, script);
    const repo = makeRepo();
    const task = await colibri.finished(colibri.intake({ repo, verify: "test -s a" }));
    const first = JSON.stringify(model.requests[0].body);
    for (const words of ["Nobody is watching", "test -s a", "cannot go on without an answer", "Outcome:"])
      expect(first).toContain(words);
    expect(lastSent()).toContain("without saying how it went");
    expect(task).toMatchObject({
      ...{ status: "done", attempts: 1, ready: false, notReady: { reason: "partial" } },
      revision: { outcome: "partial", summary: "Only the first half.", message: "feat: half", stated: true },
    });
    expect((await colibri.cli("report")).stdout).toMatch(
      /Needs you\n.*\n.*done \(partial\)[^$]*\$0[^$]*Only the first half/,
    );
    expect((await colibri.cli("wait", task.id)).code).toBe(1);
  });
});

const { shell } = PROGRAMS.claude;

test.each([
  [[shell("echo a > a"), { text: "I could only do half. Do not merge." }], "partial", "needsYou"],
  [[{ text: "Which of the two databases should I use?" }], "blocked", "needsYou"],
  [[shell("echo a > a"), { text: "Added a." }], "finished", "ready"],
])("an agent that gives no statement when asked is taken by its last words: %#", async (script, outcome, section) => {
  const { colibri, model } = await startWith("claude", script);
  const task = await colibri.finished(colibri.intake({ repo: makeRepo(), verify: "true" }));
  expect(model.requests).toHaveLength(script.length + 1);
  expect(task.revision).toMatchObject({ outcome, summary: script.at(-1).text, stated: false });
  expect((await colibri.call("report.get"))[section].map((item) => item.task.id)).toEqual([task.id]);
  expect((await colibri.cli("report")).stdout).toContain(
    `gave no closing statement. Its last message: ${script.at(-1).text}`,
  );
});

test.each([
  [
    "a side branch",
    "git checkout -qb side && echo a > a && git add a && git commit -qm A && git checkout -q -",
    "the branch side",
    "git merge -q side",
  ],
  ["a stash", "echo a > a && git stash -qu", "the stash", "git stash pop -q"],
  ["litter", "echo a > a && cp a a.bak && seq 750 > debug.log", "a.bak, debug.log", "rm a.bak debug.log"],
])("an agent that leaves %s is asked about it", async (_name, leave, named, mend) => {
  const { colibri, model } = await startWith("claude", [shell(leave), closing(), shell(mend), closing()]);
  const task = await colibri.finished(colibri.intake({ repo: makeRepo(), verify: "true" }));
  expect(JSON.stringify(model.requests[2].body)).toContain(named);
  expect(task).toMatchObject({ ready: true, attempts: 1, changes: { paths: ["a"] } });
});

test("an agent that says the check is wrong is not sent back, and its work lands only once accepted", async () => {
  const { colibri, start, land, repo, done } = await morning();
  const task = await colibri.finished(
    start(["write: a a", "end: check_wrong It asks for the old name."], { verify: "false" }),
  );
  expect(task).toMatchObject({
    status: "failed",
    reason: "verify_failed",
    attempts: 1,
    revision: { outcome: "check_wrong" },
  });
  expect((await colibri.cli("report")).stdout).toContain("(check wrong): It asks for the old name.");
  expect((await colibri.cli("land", task.id)).stderr).toContain(`colibri accept ${task.id}`);
  await colibri.cli("accept", task.id);
  await colibri.cli("accept", "--undo", task.id);
  expect(await colibri.task(task.id)).toMatchObject({ status: "failed", ready: false });
  await colibri.cli("accept", task.id);
  await done(["write: b b"]);
  expect((await land("--ready")).map(({ state }) => state)).toEqual(["landed", "landed"]);
  expect(filesOn(repo)).toEqual(["README.md", "a", "b"]);
});

test("the summary is in notices", async () => {
  const file = join(scratch(), "notices");
  const { start } = await morning({ top: `notify.desk.command = ["sh", "-c", "cat >> ${file}"]` });
  await start(["end: blocked There is no API key."]);
  const notice = JSON.parse(await until(() => existsSync(file) && read("/", file)));
  expect(notice).toMatchObject({ kind: "blocked", text: expect.stringContaining("There is no API key.") });
});

test("an agent that takes over is given the task, every reply and what was done so far", async () => {
  const { pi, codex } = PROGRAMS;
  const first = chatModel([
    pi.shell("echo a > first.txt"),
    closing("finished", "Wrote the first file."),
    closing(),
    { status: 429, error: "Slow down", headers: { "retry-after": "3600" } },
  ]);
  const second = chatModel([codex.shell("echo b > second.txt"), closing()]);
  const rest = `fallback = "spare"
    [providers.other]
    api = "openai-responses"
    base_url = "${second.url}"
    api_key_env = "LOCAL_KEY"
    [agents.spare]
    harness = "codex"
    command = ${JSON.stringify(codex.command)}
    provider = "other"
    model = "small"`;
  const colibri = await startColibri(withAgent(first, "pi", { command: pi.command, rest }));
  const repo = makeRepo();
  const { reply } = actionsOn(colibri, repo);
  const task = await colibri.finished(
    colibri.intake({ title: "Count the sheep", agent: "coder", repo, verify: "true" }),
  );
  await reply(task, "Count the black ones too");
  const ended = await reply(task, "Write the total down");
  expect(ended).toMatchObject({
    agent: "spare",
    revision: { number: 3 },
    changes: { paths: ["first.txt", "second.txt"] },
  });
  const given = JSON.stringify(second.requests[0].body);
  for (const words of [
    "Count the sheep",
    "Count the black ones too",
    "Write the total down",
    "Wrote the first file.",
    "first.txt",
  ]) {
    expect(given).toContain(words);
  }
});
