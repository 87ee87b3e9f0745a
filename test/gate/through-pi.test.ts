import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { chatModel } from "../support/chat-model.ts";
import { makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { answerNext, decisionsOf, openApprovals, parked, startWithPi } from "./support.ts";

const bash = (command) => ({ tool: "bash", input: { command } });
const resultsSeen = (model) =>
  model.requests
    .at(-1)
    .body.messages.filter(({ role }) => role === "tool")
    .map(({ content }) => content);

test("pi's calls are allowed, blocked, held and approved, and held and denied", async () => {
  const model = chatModel([
    bash("echo ordinary"),
    bash("ls /sandbox/control"),
    bash(`echo "it's approved" | tee ~/approved.txt`),
    bash("echo no > ~/denied.txt"),
    { text: "Done." },
  ]);
  const colibri = await startWithPi(model);
  const task = await colibri.intake();

  await colibri.reaches(task, { status: "waiting", reason: "approval" });
  expect(existsSync(join(colibri.env.HOME, "approved.txt"))).toBe(false);
  expect(await answerNext(colibri, "approve")).toMatchObject({ taskId: task.id, tool: "bash" });
  await answerNext(colibri, "deny", { reason: "Keep it in the workspace" });

  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 1 });
  expect(readFileSync(join(colibri.env.HOME, "approved.txt"), "utf8")).toBe("it's approved\n");
  expect(existsSync(join(colibri.env.HOME, "denied.txt"))).toBe(false);
  const [allowed, blocked, approved, denied] = resultsSeen(model);
  expect(allowed.trim()).toBe("ordinary");
  expect(blocked).toContain("is blocked");
  expect(approved.trim()).toBe("it's approved");
  expect(denied).toContain("Keep it in the workspace. That is final");
  expect((await decisionsOf(colibri, task)).slice(1)).toEqual([
    "block own-state",
    "require_grant outside-workspace",
    "allow approved",
    "require_grant outside-workspace",
    "block denied",
  ]);
});

test("pi's file tools work outside the workspace once approved", async () => {
  const path = "~/notes/todo.txt";
  const model = chatModel([
    { tool: "write", input: { path, content: "one $& two\n" } },
    { tool: "edit", input: { path, edits: [{ oldText: "two", newText: "$& three" }] } },
    { tool: "read", input: { path: "~/.aws/credentials" } },
    { text: "Done." },
  ]);
  const colibri = await startWithPi(model);
  writeFiles(colibri.env.HOME, { ".aws/credentials": "planted\n" });
  const task = await colibri.intake();
  for (let count = 0; count < 3; count++) await answerNext(colibri, "approve");
  expect(await colibri.finished(task)).toMatchObject({ status: "done" });
  expect(readFileSync(join(colibri.env.HOME, "notes/todo.txt"), "utf8")).toBe("one $& $& three\n");
  expect(resultsSeen(model).at(-1)).toContain("planted");
  expect((await colibri.events(task.id)).filter(({ failed }) => failed)).toEqual([]);
});

test("pi carries on past an approval that is left open, is parked once it can do no more, and an answer after a restart resumes the same conversation", async () => {
  const call = bash("echo late > ~/late.txt");
  const model = chatModel([call, bash("touch other.txt"), { text: "I need that." }, call, { text: "Done." }]);
  const colibri = await startWithPi(model, { rest: '[approvals]\npark_after = "100ms"' });
  const task = await colibri.intake({ title: "Leave a note at home" });
  const [approval] = await openApprovals(colibri);
  await parked(colibri, task);
  expect(model.requests).toHaveLength(3);
  expect(JSON.stringify(model.requests[1].body)).toContain("Carry on with all that you can do without it.");
  expect(existsSync(join(colibri.workspaceOf(task), "other.txt"))).toBe(true);

  await colibri.restart();
  expect((await colibri.cli("approve", approval.id)).code).toBe(0);
  expect(await colibri.finished(task)).toMatchObject({ status: "done", attempts: 2 });
  expect(readFileSync(join(colibri.env.HOME, "late.txt"), "utf8")).toBe("late\n");
  const resumed = model.requests[3].body.messages;
  expect(JSON.stringify(resumed)).toContain("Leave a note at home");
  expect(resumed.some(({ tool_calls }) => tool_calls)).toBe(true);
  expect(JSON.stringify(resumed.at(-1))).toContain("Make exactly the same call again");
});

test("a script that the gate cannot see into is held by the sandbox", async () => {
  const outside = scratch();
  const model = chatModel([bash("node probe.js"), { text: "Done." }]);
  const colibri = await startWithPi(model);
  writeFiles(colibri.env.HOME, { "planted.txt": "planted-secret" });
  const probe = `const fs = require("fs");
    const attempt = (name, action) => { try { console.log(name, "worked", action()); } catch (e) { console.log(name, e.code); } };
    attempt("write", () => fs.writeFileSync(${JSON.stringify(join(outside, "escaped"))}, ""));
    attempt("read", () => fs.readFileSync(${JSON.stringify(join(colibri.env.HOME, "planted.txt"))}, "utf8"));
    require("net").connect(${JSON.stringify(colibri.socket)})
      .on("connect", function () { console.log("socket worked"); this.end(); })
      .on("error", (e) => console.log("socket", e.code));`;
  const task = await colibri.finished(colibri.intake({ repo: makeRepo({ "probe.js": probe }) }));
  expect(task.status).toBe("done");
  expect(resultsSeen(model)[0].trim().split("\n")).toEqual(["write ENOENT", "read ENOENT", "socket ENOENT"]);
  expect(existsSync(join(outside, "escaped"))).toBe(false);
});
