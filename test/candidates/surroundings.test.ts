// Candidates together with the rest of Colibri.

import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { signalAll } from "../../src/ground/host/processes.ts";
import { startGateway } from "../gateway/gateway.ts";
import { openBridge, WRITE } from "../mcp/clients.ts";
import { pairNode } from "../nodes/node.ts";
import { approves, inRound } from "../review/scripts.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { read } from "../work/morning.ts";
import { agentChosen, BASE, candidate, contest, fixWith, HALF, only, RIGHT, VERIFY, writing } from "./shop.ts";

test("a candidate has the checkout's LFS files, filtered files, submodules and setup, and none of a rival's", async () => {
  const setup = "head -c 9000000 /dev/zero > deps";
  const { colibri, repo, submit, land, reply } = await contest({
    top: "max_running = 1",
    settings: `setup = "${setup}"\nstaging = false`,
  });
  git(repo, "crypt", "init");
  git(repo, "lfs", "install", "--local", "--skip-repo");
  git(repo, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", makeRepo({ "sub.txt": "sub\n" }), "lib");
  const rules = "*.bin filter=lfs -text\n*.key filter=git-crypt\n";
  commit(repo, { ".gitattributes": rules, ".gitignore": "deps\n", "old.bin": "large\n", "old.key": "hidden\n" });
  const before = [
    "run: cat old.bin old.key lib/sub.txt; wc -c < deps; grep -rl made-by $(cat .git/objects/info/alternates) | wc -l",
    "run: echo made-by $WHO | tee new.bin > new.key",
  ];
  const verify = "grep made-by new.bin && grep made-by new.key";
  const task = await colibri.finished(submit({ a: HALF, b: RIGHT }, { before, verify }));
  for (const { id } of task.candidates)
    expect(await colibri.output(id)).toStartWith("large\nhidden\nsub\n9000000\n0\n");
  expect(await reply(task, "run: cat new.bin new.key > both")).toMatchObject({ ready: true });
  await land(task.id);
  expect(["new.bin", "new.key", "both"].map((file) => read(repo, file))).toEqual([
    "made-by a\n",
    "made-by a\n",
    "made-by a\n".repeat(2),
  ]);
});

test("on a node, candidates are kept apart and compared", async () => {
  const repo = makeRepo(BASE);
  const agents = ["a", "b"].map(
    (name) => `[agents.${name}]\nharness = "test"\nenv.WHO = "${name}"\nplacement = "node"`,
  );
  const gateway = await startGateway({
    config: `max_running = 1\n${agents.join("\n")}\n[repos.shop]\npath = "${repo}"\nstaging = false\nmarking_time = "0s"`,
  });
  await pairNode(gateway, "bsd", { args: ["--allow-tasks"] });
  const steps = [
    "run: echo found=$(git cat-file --batch-all-objects --batch | grep -ac 'const top')",
    only("a", writing(RIGHT)),
    only("b", writing(HALF)),
  ];
  const task = await gateway.finished(
    gateway.intake({ repo, verify: VERIFY, candidates: ["a", "b"], description: steps.join("\n") }),
  );
  expect([agentChosen(task), task.choice.decidedBy]).toEqual(["a", "tests"]);
  expect(await gateway.output(candidate(task, "b").id)).toContain("found=0");
});

test("each candidate is reviewed once, a comparison outlasts a kill, and a disputed choice does not land by itself", async () => {
  const notices = join(scratch({ notices: "" }), "notices");
  const sent = () => readFileSync(notices, "utf8");
  const { colibri, repo, submit, settled } = await contest({
    settings: `reviewer = "c"\nauto_land = true\n[notify.hook]\ncommand = ["tee", "-a", "${notices}"]\non = ["done", "failed", "blocked"]`,
  });
  const pinning = fixWith(HALF["lib.js"], { high: ["clamp(11)", 10], negative: ["clamp(-1)", -1] });
  const submitted = await submit({ a: pinning, b: RIGHT }, { after: inRound(0, approves()) });
  const attempts = (condition) => {
    using ledger = new Database(join(colibri.home, "ledger/colibri.sqlite"), { readonly: true });
    return ledger.query(`SELECT count(*) AS count FROM attempts WHERE ${condition}`).get().count;
  };
  await until(() => attempts("spec ->> '$.check.purpose' = 'candidates' AND confinement IS NOT NULL"));
  await colibri.kill();
  signalAll(
    colibri.runners().map((pid) => ({ pid })),
    "SIGKILL",
  );
  await colibri.start();
  const task = await colibri.finished(submitted);
  expect(task).toMatchObject({
    agent: "b",
    ready: true,
    choice: { disputed: true },
    revision: { review: { verdict: "approved" } },
  });
  expect(attempts("role = 'review'")).toBe(2);
  expect(await settled()).toMatchObject([{ state: "green", tasks: [task.id] }]);
  expect(read(repo, "lib.js")).toBe(BASE["lib.js"]);
  await until(() => sent().includes(task.id));
  for (const { id } of task.candidates) expect(sent()).not.toContain(`Task ${id}`);

  await colibri.call("task.choose", { id: task.id, candidate: "a" });
  await colibri.reaches(task, { notReady: { reason: "landed" } });
  expect(read(repo, "lib.js")).toBe(pinning["lib.js"]);
});

test("a schedule and an editor can name candidates", async () => {
  const { colibri, repo } = await contest();
  await colibri.call("dispatch.pause", {});
  const flags = ["--every", "1d", "-t", "Nightly", "--repo", repo, "--candidates", "b,c"];
  expect(await colibri.cli("schedule", "add", "--name", "nightly", ...flags)).toMatchObject({ code: 0 });
  await colibri.call("schedule.run", { name: "nightly" });
  const { use } = await openBridge(colibri, WRITE);
  await use("colibri_intake_task", { title: "From an editor", repo, agent: "a", bestOf: 2 });
  const agents = async () =>
    (await colibri.call("task.list", {})).tasks.map(({ candidates }) => candidates?.map(({ agent }) => agent));
  await until(async () => (await agents()).every(Boolean));
  expect(await agents()).toEqual([
    ["a", "a"],
    ["b", "c"],
  ]);
  const refused = await use("colibri_intake_task", { title: "Scripted", repo, candidates: ["a", "test"] }).catch(
    String,
  );
  expect(refused).toContain("test is not a configured agent");
});

test("a candidate's subtask is hidden too, its question reaches the task, and its work lands only with the choice", async () => {
  const { colibri, repo, submit, land } = await contest({ settings: "staging = false" });
  const call = (method) => `/sandbox/bin/colibri call ${method} "$(cat ${method})"`;
  commit(repo, {
    "operator.ask": JSON.stringify({ question: "Tabs?" }),
    "subtask.create": JSON.stringify({
      title: "Part",
      description: `run: test -e asked || { touch asked; ${call("operator.ask")}; }`,
    }),
  });
  const task = await colibri.reaches(
    submit({ a: HALF, b: HALF }, { verify: "true", after: [only("b", call("subtask.create"))] }),
    {
      reason: "question",
    },
  );
  const [, subtask] = /, in its subtask (\w+): Tabs\?$/.exec(task.detail);
  await colibri.reaches({ id: subtask }, { status: "waiting" });
  await colibri.call("task.reject", { id: candidate(task, "a").id });
  await colibri.call("task.reply", { id: task.id, text: "run: echo tabs > part" });
  expect(await colibri.finished(task)).toMatchObject({ agent: "b", ready: true, choice: { decidedBy: "alone" } });
  expect((await colibri.call("task.list", {})).tasks).toHaveLength(1);
  expect((await colibri.cli("land", subtask)).stderr).toContain("only that lands");
  expect(await land(task.id)).toMatchObject([{ state: "landed" }]);
  expect(read(repo, "part")).toBe("tabs\n");
});
