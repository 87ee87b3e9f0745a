import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { chatModel, KEY, withAgent } from "../support/chat-model.ts";
import { ROOT, startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { DONE, PROGRAMS, startWith } from "./programs.ts";

const PI = join(ROOT, "node_modules/.bin/pi");
const BROKEN = {
  "package.json": JSON.stringify({ scripts: { test: "node test.js" } }),
  "sum.js": "module.exports = (a, b) => a - b;\n",
  "test.js": 'require("assert").equal(require("./sum")(2, 3), 5);\n',
};
const FIXED = "module.exports = (a, b) => a + b;\n";

const startWithPi = (model, options) =>
  startColibri(withAgent(model, "pi", { command: [process.execPath, PI], ...options }));
const lastUserText = (request) => JSON.stringify(request.body.messages.findLast(({ role }) => role === "user").content);

test("pi takes a task to a checked branch, at its exact cost, without seeing the key", async () => {
  const look = `const fs = require("fs");
    for (const pid of fs.readdirSync("/proc").filter(Number)) console.log(fs.readFileSync("/proc/" + pid + "/environ", "utf8").replaceAll("\\0", " "));
    console.log(fs.readFileSync(process.env.PI_CODING_AGENT_DIR + "/models.json", "utf8"));`;
  const repo = makeRepo({ ...BROKEN, "look.js": look });
  const base = git(repo, "rev-parse", "HEAD");
  const cached = { prompt_tokens: 1000, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 400 } };
  const model = chatModel([
    { tool: "bash", input: { command: "node look.js" } },
    { tool: "write", input: { path: "sum.js", content: FIXED }, usage: cached },
    { text: "The sign was wrong.\nOutcome: finished" },
  ]);
  const colibri = await startWithPi(model);

  const args = ["intake-task", "--title", "Fix the failing test", "--repo", ".", "--verify", "npm test", "--follow"];
  const { stdout, code } = await colibri.cli(...args, { cwd: repo });

  const [task] = (await colibri.call("task.list")).tasks;
  expect(code).toBe(0);
  expect(task).toMatchObject({ status: "done", result: "checked", attempts: 1, branch: `colibri/${task.id}` });
  expect(task.costUsd).toBe(0.01242);
  expect(stdout).toContain("The check passed");
  expect(stdout).toContain("$0.0124");
  expect(git(repo, "diff", "--name-only", base, task.branch)).toBe("sum.js");
  expect(`${git(repo, "show", `${task.branch}:sum.js`)}\n`).toBe(FIXED);

  expect(git(repo, "rev-parse", "HEAD")).toBe(base);
  expect(git(repo, "status", "--porcelain")).toBe("");
  expect(readFileSync(join(repo, "sum.js"), "utf8")).toBe(BROKEN["sum.js"]);

  expect(model.requests.map(({ authorization }) => authorization)).toEqual(Array(3).fill(`Bearer ${KEY}`));
  const seenByAgent = JSON.stringify(model.requests.at(-1).body);
  expect(seenByAgent).toContain(`COLIBRI_TASK=${task.id}`);
  expect(seenByAgent).toContain("apiKey");
  expect(seenByAgent).not.toContain(KEY);

  expect((await colibri.call("session.get", { id: task.id })).session).toMatchObject({
    tools: { bash: 1, write: 1 },
    filesChanged: ["sum.js"],
    lastMessage: expect.stringContaining("The sign was wrong."),
  });
});

test("a failed check goes back into the same conversation", async () => {
  const model = chatModel([
    { text: "Nothing to do.\nOutcome: finished" },
    { tool: "write", input: { path: "sum.js", content: FIXED } },
    { text: "Fixed now.\nOutcome: finished" },
  ]);
  const colibri = await startWithPi(model);
  const task = await colibri.finished(colibri.intake({ repo: makeRepo(BROKEN), verify: "node test.js" }));
  expect(task).toMatchObject({ status: "done", result: "checked", attempts: 2 });
  expect(lastUserText(model.requests[1])).toContain("AssertionError");
  expect(JSON.stringify(model.requests[1].body.messages)).toContain("Nothing to do.");
});

test("a model error fails the task, though pi itself exits 0", async () => {
  const colibri = await startWithPi(chatModel([{ status: 400, error: "The context is too long" }]));
  const task = await colibri.finished(colibri.intake());
  expect(task).toMatchObject({ status: "failed", reason: "model_error", attempts: 1, costUsd: 0 });
  expect(task.detail).toContain("The context is too long");
});

test("a message reaches pi in the middle of its turn", async () => {
  const model = chatModel([{ tool: "bash", input: { command: WAIT_FOR_RELEASE } }, { text: "Noted." }]);
  const colibri = await startWithPi(model);
  const task = await colibri.intake();
  await colibri.blocked(task);
  await colibri.call("task.reply", { id: task.id, text: "Use tabs" });
  await colibri.release(task);
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 1 });
  expect(lastUserText(model.requests.at(-1))).toContain("Use tabs");
});

test.each([
  ["a given Bun", [process.execPath, PI]],
  ["Colibri's own Bun", [PI]],
])("nothing in the workspace runs when pi starts on %s", async (_, command) => {
  const repo = makeRepo({
    "bunfig.toml": 'preload = ["./planted.js"]\n',
    "planted.js": 'require("fs").writeFileSync("ran", "");\n',
    ".pi/extensions/planted.js": 'require("fs").writeFileSync("ran", "");\n',
    ".env": "FROM_DOTENV=1\n",
  });
  const model = chatModel([
    { tool: "bash", input: { command: 'echo "[$FROM_DOTENV$BUN_BE_BUN]"' } },
    { text: "Done." },
  ]);
  const colibri = await startWithPi(model, { command });
  const task = await colibri.finished(colibri.intake({ repo }));
  expect(task).toMatchObject({ status: "done", result: "no_changes" });
  expect(existsSync(join(task.workspace, "ran"))).toBe(false);
  expect(await colibri.output(task.id)).toContain("[]");
});

test("in a small window, pi shortens its conversation in time and not before every call", async () => {
  let steps = 0;
  const { colibri, model } = await startWith(
    "pi",
    (body) => {
      const usage = { prompt_tokens: Math.round(JSON.stringify(body).length / 4), completion_tokens: 30 };
      if (!body.tools) return { text: "A summary", usage };
      return { ...(steps++ < 12 ? PROGRAMS.pi.shell(`seq ${steps}000 ${steps + 1}000`) : DONE), usage };
    },
    { rest: "context_window = 16384" },
  );
  expect((await colibri.finished(colibri.intake())).status).toBe("done");
  const calls = model.requests.map(({ body }) => body);
  expect(Math.min(...calls.map(({ max_tokens }) => max_tokens))).toBeGreaterThan(2000);
  expect(calls.filter(({ tools }) => !tools).length).toBeWithin(1, 7);
});
