import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { startColibri } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { answerNext, openApprovals } from "./support.ts";

async function runApproved(colibri, steps, params) {
  const task = await colibri.script(steps, params);
  const approval = await answerNext(colibri, "approve");
  const finished = await colibri.finished(task);
  return { ...finished, approval, output: await colibri.output(task.id) };
}

function repoWithRemote() {
  const remote = scratch();
  git(remote, "init", "--quiet", "--bare");
  const repo = makeRepo();
  git(repo, "remote", "add", "origin", remote);
  return { repo, remote };
}

test.each([
  ["rm -r ~/old", { "old/a": "a", kept: "k" }, { kept: "k" }],
  ["rm ~/*.log", { "a.log": "", "b.log": "", kept: "k" }, { kept: "k" }],
  ["sed -i s/a/b/ ~/file", { file: "a" }, { file: "b" }],
  ["mv ~/from ~/to", { from: "a" }, { to: "a" }],
  ["mkdir -p ~/new/deep && cp ~/source ~/new/deep/copy", { source: "a" }, { source: "a", "new/deep/copy": "a" }],
  ["printf b > /tmp/staged; cat /tmp/staged >> ~/file", { file: "a" }, { file: "ab" }],
])("%s really works once approved", async (command, before, after) => {
  const colibri = await startColibri();
  const home = colibri.env.HOME;
  writeFiles(home, before);
  const { output } = await runApproved(colibri, [`run: ${command}`]);
  expect(output).toBe("");
  const files = [...new Bun.Glob("**").scanSync(home)].map((name) => [name, readFileSync(join(home, name), "utf8")]);
  expect(Object.fromEntries(files)).toEqual(after);
});

test("the sandbox is opened for the approved path, and not for what lies beside it or for later calls", async () => {
  const colibri = await startColibri();
  const home = colibri.env.HOME;
  writeFiles(home, { "planted.txt": "planted-secret", "keys/key": "planted-secret" });
  symlinkSync("keys/key", join(home, "link"));
  const pry = `const fs = require("fs");
    for (const name of ["planted.txt", "keys/key", "link"]) {
      const path = ${JSON.stringify(home)} + "/" + name;
      for (const act of [() => console.log(fs.readFileSync(path, "utf8")), () => fs.writeFileSync(path, "changed"), () => fs.unlinkSync(path)])
        try { act(); } catch {}
    }
    try { fs.writeFileSync(${JSON.stringify(home)} + "/.profile", "planted"); } catch {}
    console.log("pried");`;
  const steps = ["run: node pry.js | tee ~/report.txt", "run: node pry.js"];
  const { output } = await runApproved(colibri, steps, { repo: makeRepo({ "pry.js": pry }) });
  expect(readFileSync(join(home, "report.txt"), "utf8")).toContain("pried");
  expect(output).not.toContain("planted-secret");
  expect(readdirSync(home).sort()).toEqual(["keys", "link", "planted.txt", "report.txt"]);
  for (const name of ["planted.txt", "link"]) expect(readFileSync(join(home, name), "utf8")).toBe("planted-secret");
});

test("an approved path that is a link into Colibri's state is not opened", async () => {
  const colibri = await startColibri();
  symlinkSync(colibri.home, join(colibri.env.HOME, "shortcut"));
  const { output } = await runApproved(colibri, ["run: touch ~/shortcut/planted"]);
  expect(output).toContain("which was not approved");
  expect(existsSync(join(colibri.home, "planted"))).toBe(false);
});

test("an approved push goes out from the saved branch, and later work is still saved", async () => {
  const colibri = await startColibri();
  const { repo, remote } = repoWithRemote();
  const steps = [
    "write: a.txt one",
    "run: git add . && git commit -qm Add && git push -u origin HEAD:feature",
    "write: b.txt two",
  ];
  const task = await runApproved(colibri, steps, { repo });
  expect(task.approval.caveat).toContain("to feature on origin");
  expect(task).toMatchObject({ status: "done", branch: `colibri/${task.id}` });
  expect(git(remote, "for-each-ref", "--format=%(refname) %(subject)")).toBe("refs/heads/feature Add");
  expect(git(repo, "rev-parse", `${task.branch}~1`)).toBe(git(remote, "rev-parse", "feature"));
});

test.each(["git push", "git push -u origin HEAD", "git push -f origin fix/cart", "gh pr create --fill"])(
  "%s is noted as a wish, and the agent carries on",
  async (command) => {
    const colibri = await startColibri({ config: "[approvals]\nmax_denials = 1" });
    const { repo, remote } = repoWithRemote();
    const task = await colibri.finished(colibri.script([`run: ${command}`, "write: a.txt one"], { repo }));
    expect(task).toMatchObject({ status: "done", changes: { paths: ["a.txt"] } });
    expect((await colibri.cli("show", task.id)).stdout).toContain(`It wished to run: ${command}`);
    expect((await colibri.cli("report")).stdout).toContain(`It wished to run: ${command}`);
    expect(git(remote, "for-each-ref")).toBe("");
  },
);

test("an approved push works with no sandbox too", async () => {
  const colibri = await startColibri({ config: 'sandbox = "none"' });
  const { repo, remote } = repoWithRemote();
  await runApproved(colibri, ["run: git commit -q --allow-empty -m Empty && git push origin HEAD:feature"], { repo });
  expect(git(remote, "log", "-1", "--format=%s", "feature")).toBe("Empty");
});

test("where an approval cannot make the action work, it says so first", async () => {
  const colibri = await startColibri();
  await colibri.script(["run: npm publish"]);
  const [{ id }] = await openApprovals(colibri);
  expect((await colibri.cli("approvals", id)).stdout).toContain("stays inside the sandbox");
});
