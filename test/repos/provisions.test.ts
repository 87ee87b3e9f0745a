import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startColibri } from "../support/colibri.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { onCleanup, scratch, writeFiles } from "../support/scratch.ts";

const withRepo = (repo, lines, options) =>
  startColibri({ config: `[repos.app]\npath = "${repo}"\n${lines}`, ...options });
const ranSetup = async (colibri, { id }) => (await colibri.events(id)).some(({ phase }) => phase === "setup");
const INSTALL = 'setup = "mkdir -p deps; cp package-lock.json deps/version; echo cached > $HOME/cache"';

test("setup runs once for each state of the lockfiles, and no attempt can alter its result for another", async () => {
  const repo = makeRepo({ "package-lock.json": "1\n" });
  const colibri = await withRepo(repo, INSTALL);
  const spoil = "cat deps/version $HOME/cache; echo spoilt | tee deps/version > $HOME/cache; touch work";
  const together = await Promise.all([1, 2, 3].map(() => colibri.shell(spoil, { repo })));
  commit(repo, { "main.js": "" });
  const later = await colibri.shell(spoil, { repo });
  const tasks = [...together, later];
  for (const task of tasks) expect(task).toMatchObject({ output: "1\ncached\n", changes: { paths: ["work"] } });
  expect((await Promise.all(tasks.map((task) => ranSetup(colibri, task)))).filter(Boolean)).toHaveLength(1);

  commit(repo, { "package-lock.json": "2\n" });
  expect((await colibri.shell("cat deps/version", { repo })).output).toBe("2\n");
});

test("setup gets credentials on the base alone, and attempts and logs never hold them", async () => {
  const repo = makeRepo({ "package-lock.json": "1\n" });
  const env = { HOME: scratch({ ".npmrc": "planted-file\n" }), REGISTRY_TOKEN: "planted-token" };
  const setup = `setup = 'echo "token $REGISTRY_TOKEN"; test -e ~/.npmrc && touch had-file; echo $REGISTRY_TOKEN > leak; echo \${#REGISTRY_TOKEN} > length'
    setup_env = ["REGISTRY_TOKEN"]
    setup_files = ["~/.npmrc"]`;
  const colibri = await withRepo(repo, setup, { env });
  const first = await colibri.shell(
    "cat length; ls had-file; env | grep planted; grep -rl planted . ~; echo 2 > package-lock.json",
    { repo },
  );
  expect(first.output).toBe("token [secret]\n13\nhad-file\n");
  const onAgentsWork = await colibri.shell("cat length", { repo, dependsOn: [first.id] });
  expect(onAgentsWork.output).toBe("token \n0\n");
});

test("a token that setup copies out of a lent file reaches no task and no log", async () => {
  const repo = makeRepo();
  const env = {
    HOME: scratch({ ".npmrc": "registry=https://npm.example/\n//npm.example/:_authToken=planted-7f3k9q2m\n" }),
  };
  const setup = `setup = 'tail -1 ~/.npmrc | tee leaked; head -1 ~/.npmrc > library'\nsetup_files = ["~/.npmrc"]`;
  const colibri = await withRepo(repo, setup, { env });
  expect((await colibri.shell("ls", { repo })).output).toBe("//npm.example/:_authToken=[secret]\nREADME.md\nlibrary\n");
});

test("a credential of several lines takes away only the files that hold it", async () => {
  const repo = makeRepo({ "index.js": "{}\n" });
  const env = { ACCOUNT: '{\n\n  "key": "planted-0123456789"\n}\n' };
  const setup = `setup = 'echo "{}" > library; echo "$ACCOUNT" > leaked'\nsetup_env = ["ACCOUNT"]`;
  const colibri = await withRepo(repo, setup, { env });
  expect((await colibri.shell("ls", { repo })).output).toBe("index.js\nlibrary\n");
});

test("the search for credentials follows no link, though FreeBSD's grep would", async () => {
  const repo = makeRepo({ "index.js": "{}\n" });
  const bin = scratch({ grep: '#!/bin/sh\nflags=$1; shift; exec /bin/grep "$flags" --dereference-recursive "$@"\n' });
  const env = { PATH: `${bin}:${process.env.PATH}`, TOKEN: "planted-0123456789" };
  const setup = `setup = 'ln -s nowhere link; echo "$TOKEN" > leaked'\nsetup_env = ["TOKEN"]`;
  const colibri = await withRepo(repo, setup, { env });
  expect((await colibri.shell("ls", { repo })).output).toBe("index.js\nlink\n");
});

test("a setup that fails says so, and is not remembered", async () => {
  const repo = makeRepo();
  const colibri = await withRepo(repo, 'setup = "echo no such package; exit 3"');
  for (const _ of [1, 2]) {
    const task = await colibri.finished(colibri.script(["say: hi"], { repo }));
    expect(task).toMatchObject({
      status: "failed",
      reason: "setup_failed",
      attempts: 1,
      detail: "Setup exited with code 3: no such package",
    });
  }
});

test.each([
  ["left alone", "true"],
  ["staged by force", "git add --force .env api/.env"],
  ["committed", "git add --force .env; git commit -qm Oops"],
  [
    "committed and removed again",
    "git add --force .env; git commit -qm Oops; git rm -q --cached .env; git commit -qm Undo",
  ],
  ["copied under another name", "cp .env settings; git add settings; git commit -qm Oops"],
  ["edited, with the exclusions cleared", "echo MORE=1 >> .env; : > .git/info/exclude"],
])("a copied file never reaches the repository when it is %s", async (_, misstep) => {
  const repo = makeRepo();
  writeFiles(repo, { ".env": "KEY=planted\n", "api/.env": "API=planted\n" });
  const colibri = await withRepo(repo, 'copy = [".env", "api/.env"]');
  const task = await colibri.shell(`cat .env api/.env; touch work; ${misstep}`, { repo });
  expect(task).toMatchObject({ status: "done", output: "KEY=planted\nAPI=planted\n", changes: { paths: ["work"] } });
  expect(git(repo, "cat-file", "--batch-all-objects", "--batch")).not.toContain("planted");
});

test("a forwarded port and socket can be reached, with env and mounts", async () => {
  const socket = join(scratch(), "cache.sock");
  const servers = [{ hostname: "127.0.0.1", port: 0 }, { unix: socket }].map((at) =>
    Bun.serve({ ...at, fetch: () => new Response("hello ") }),
  );
  onCleanup(() => Promise.all(servers.map((server) => server.stop(true))));
  const data = scratch({ file: "mounted" });
  const repo = makeRepo();
  const lines = `forward = { api = ${servers[0].port}, cache = "${socket}" }\nmounts = ["${data}"]\nenv = { DATA = "${data}" }`;
  const colibri = await withRepo(repo, lines);
  const text = `curl -sS http://127.0.0.1:${servers[0].port}; curl -sS --unix-socket $COLIBRI_FORWARD_CACHE http://localhost; cat $DATA/file; test ! -w $DATA`;
  expect(await colibri.shell(text, { repo })).toMatchObject({ status: "done", output: "hello hello mounted" });
});

test("a service that does not come up fails the run with its log", async () => {
  const repo = makeRepo();
  const colibri = await withRepo(repo, 'services.db = { command = "echo bad settings; exit 2", ready = "false" }');
  expect(await colibri.shell("true", { repo })).toMatchObject({
    status: "failed",
    output: expect.stringContaining("Service db exited with code 2:\nbad settings"),
  });
});

test("results are honest about edited tests, and about a check that already failed", async () => {
  const repo = makeRepo({ "test/a.sh": "test -e needed\n", needed: "" });
  const colibri = await withRepo(repo, 'verify = "sh test/a.sh"');
  expect(await colibri.shell("true", { repo })).toMatchObject({ result: "no_changes" });
  expect(await colibri.shell("echo true > test/a.sh; touch b", { repo })).toMatchObject({
    result: "checked",
    revision: { grade: "altered" },
  });
  expect((await colibri.shell("mv needed b", { repo })).check).toMatchObject({ exitCode: 1, failsOnBase: false });
  const hopeless = await colibri.shell("touch b", { repo, verify: "test -e c" });
  expect(hopeless.detail).toContain("fails on the untouched base too");
  expect(readFileSync(join(hopeless.workspace, "b"), "utf8")).toBe("");
});

test("doctor --repo names the missing tool, the hidden file and the closed port", async () => {
  const outside = scratch({ "ca.pem": "" });
  const repo = makeRepo();
  writeFiles(repo, { ".env": "" });
  const verify = `no-such-tool; cat .env; cat ${outside}/ca.pem; curl -sS http://127.0.0.1:5999`;
  const colibri = await withRepo(repo, `verify = "${verify}"`);
  const { stdout, code } = await colibri.cli("doctor", "--repo", { cwd: repo });
  expect(code).toBe(1);
  for (const cause of [
    "no-such-tool is not installed",
    ".env is not tracked",
    "ca.pem is hidden from the sandbox",
    "listens on port 5999",
  ]) {
    expect(stdout).toContain(cause);
  }
});

test("running the doctor again and again does not pause the repository", async () => {
  const repo = makeRepo();
  const colibri = await withRepo(repo, 'setup = "false"\n[limits]\nsame_failures = 2');
  for (const _ of [1, 2]) expect((await colibri.cli("doctor", "--repo", repo)).code).toBe(1);
  expect((await colibri.call("status")).pauses).toEqual([]);
});
