import { expect, test } from "bun:test";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { proposeNetwork } from "../../src/faces/cli/commands/setup/proposals/network.ts";
import { loadPolicy } from "../../src/subjects/gate/floor/policy.ts";
import { openApprovals } from "../gate/support.ts";
import { Colibri, ROOT, startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { onCleanup, scratch, writeFiles } from "../support/scratch.ts";
import { refusalOf, until } from "../support/until.ts";
import { judge, judgeTool } from "./judge.ts";

const policyOf = (text, hosts = []) => loadPolicy([{ name: "mine.cedar", text }], hosts);
const NO_MAKE = '@id("no-make") forbid (principal, action, resource) when { resource.program == "make" };';
const check = (colibri, command, more) =>
  colibri.call("gate.check", { tool: "bash", input: { command }, workspace: "/nowhere", disposable: true, ...more });

const manual = readFileSync(join(ROOT, "docs/policy.md"), "utf8");
const EXAMPLES = [...manual.matchAll(/```cedar\n(.*?)```/gs)].map(([, text]) => text).join("\n");

test("a rule knows a repository by its configured name, in a task, a check and your own checkout", async () => {
  const repo = makeRepo();
  const config = `[repos.shop]\npath = "${repo}"`;
  const colibri = await startColibri({ config, files: { "policy/a.cedar": EXAMPLES } });
  const command = "touch db/migrations/1.sql";
  await colibri.script([`run: ${command}`], { repo });
  const verdicts = [
    ...(await openApprovals(colibri)),
    await colibri.json("gate", "check", "--repo", "shop", command),
    await colibri.json("gate", "check", "--repo", ".", command, { cwd: repo }),
    await colibri.call("gate.advise", { tool: "bash", input: { command }, workspace: repo, cwd: repo }),
  ];
  expect(verdicts.map(({ rule }) => rule)).toEqual(Array(4).fill("ask-for-migrations"));
});

test("a misspelt agent, repository or host is refused, and not judged as some other", async () => {
  const colibri = await startColibri();
  expect((await colibri.cli("gate", "check", "--agent", "codre", "ls")).stderr).toContain("no [agents.codre]");
  expect((await colibri.cli("gate", "check", "--repo", "shpo", "ls")).stderr).toContain("[repos]");
  expect((await colibri.cli("gate", "replay", "--allow-host", "https://example.com")).stderr).toContain("not a URL");
});

test("a lone surrogate is refused in a policy, and gets a verdict in a call", async () => {
  const colibri = await startColibri({ files: { "policy/a.cedar": EXAMPLES } });
  const files = [{ name: "a.cedar", text: "\ud800" }];
  expect((await refusalOf(colibri.call("gate.replay", { files }))).code).toBe("INVALID_PARAMS");
  for (const pad of ["", "a".repeat(198), "a".repeat(199)]) {
    const { decision } = await check(colibri, `${pad}😀\ud800 > /opt/\ud800; curl \udc00`);
    expect(decision).toBe("require_grant");
  }
});

test("the examples in the manual do what it says", async () => {
  const policy = await policyOf(EXAMPLES);
  const verdict = (command, identity) => judge(command, { policy, identity }).rule;
  expect([verdict("cat .env"), verdict("cat ~/.env")].map((rule) => rule === "read-secret")).toEqual([false, true]);
  expect(verdict("git push origin topic", { capabilities: ["release"] })).toBe("release-may-push");
  expect(verdict("git push origin topic", { capabilities: ["docs"] })).toBe("push");
  expect(verdict("touch db/migrations/1.sql", { repoName: "blog" })).toBe("ordinary-edit");
  expect(judge("terraform apply", { policy })).toMatchObject({ decision: "block", rule: "no-terraform" });
});

test("an answer for one agent or target is not given for another", async () => {
  const policy = await policyOf(`
    permit (principal == Agent::"ops", action == Action::"change_host", resource);
    permit (principal, action == Action::"write", resource) when { resource["t\\u{61}rget"] == "/opt/a" };`);
  for (let round = 0; round < 2; round++) {
    expect(judge("reboot", { policy, identity: { agent: "ops" } }).decision).toBe("allow");
    expect(judge("reboot", { policy, identity: { agent: "coder" } }).decision).toBe("require_grant");
    expect(judge("touch /opt/a", { policy }).decision).toBe("allow");
    expect(judge("touch /opt/b", { policy }).decision).toBe("require_grant");
    expect(judge("touch /opt/a").decision).toBe("require_grant");
  }
});

test("no permit lifts a hard constraint", async () => {
  const policy = await policyOf("permit (principal, action, resource);");
  expect(judge("sudo reboot", { policy }).decision).toBe("allow");
  expect(judge("touch /srv/hive/policy/a.cedar", { policy }).decision).toBe("block");
});

test("a forbid that fails to evaluate does not let the call through", async () => {
  const policy = await policyOf(
    "forbid (principal, action, resource) when { resource.port * 9223372036854775807 > 0 };",
  );
  expect(judge("curl localhost:80", { policy }).decision).toBe("block");
});

test.each([
  ["// é\n\npermit (principal, action resource);", /mine\.cedar:3: .*resource/],
  ["\nforbid (principal, action, resource) when { resource.plaec == 1 };", /mine\.cedar:2: .*plaec/],
  ['forbid (principal, action == Action::"rm", resource);', /rm/],
  ['@decision("ask") permit (principal, action, resource);', /expected "require_grant"/],
  ['@decison("require_grant") permit (principal, action, resource);', /@decison/],
  ['@id("own-state") permit (principal, action, resource);', /already has/],
  ["forbid (principal == ?principal, action, resource);", /template/],
])("a broken file is refused: %j", async (text, message) => {
  expect((await refusalOf(policyOf(text))).message).toMatch(message);
});

test("standing hosts match by name, subdomain, port and range", async () => {
  const policy = await loadPolicy([], ["*.example.com", "example.org:8443", "192.0.2.0/24", "[2001:db8::1]"]);
  const isOpen = ([host, port]) => judgeTool("network", { host, port }, { policy }).decision === "allow";
  const open = [
    ["a.b.example.com", 443],
    ["example.org", 8443],
    ["192.0.2.7", 80],
    ["2001:db8:0::1", 80],
  ];
  const closed = [
    ["example.com", 443],
    ["badexample.com", 443],
    ["example.org", 443],
    ["192.0.3.7", 80],
    ["a/.example.com", 80],
  ];
  expect([...open, ...closed].filter(isOpen)).toEqual(open);
});

test("recorded effects can be judged again under another policy", async () => {
  const recorded = JSON.parse(JSON.stringify(judge("make")));
  const again = (await policyOf(NO_MAKE)).judgeEffects(recorded.effects, { tool: "bash", disposable: true });
  expect(again).toMatchObject({ decision: "block", rule: "no-make" });
  expect(again.policyHash).not.toBe(recorded.policyHash);
});

test("the daemon follows its policy files, and keeps the last good ones", async () => {
  const colibri = await startColibri();
  const policy = async () => (await colibri.call("status")).policy;
  const before = await check(colibri, "make");
  expect(before).toMatchObject({ decision: "allow", policyHash: (await policy()).hash });

  writeFiles(colibri.home, { "policy/a.cedar": `\ufeff// Café\r\n\r\n${NO_MAKE}\r\n` });
  await until(async () => (await check(colibri, "make")).rule === "no-make");

  writeFiles(colibri.home, { "policy/a.cedar": "forbid (" });
  expect(await until(async () => (await policy()).problem)).toContain("a.cedar:1");
  expect((await check(colibri, "make")).rule).toBe("no-make");
  expect((await colibri.cli("status")).stdout).toContain("Not reloaded");

  rmSync(join(colibri.home, "policy"), { recursive: true });
  await until(async () => (await policy()).hash === before.policyHash);
  expect(await policy()).toEqual({ hash: before.policyHash, files: [] });

  await colibri.configure('[gate]\nallow_hosts = ["example.com"]');
  expect((await check(colibri, "curl example.com")).decision).toBe("allow");
});

test("a broken file stops a fresh start", async () => {
  const { code, stderr } = await new Colibri({ files: { "policy/a.cedar": "permit (" } }).cli("daemon");
  expect(code).not.toBe(0);
  expect(stderr).toContain("a.cedar:1");
});

test("gate.check guards the daemon's own files, reads no policy from a workspace, and changes nothing", async () => {
  const colibri = await startColibri();
  const { seq } = await colibri.call("status");
  const workspace = scratch({ "policy/a.cedar": "permit (principal, action, resource);" });
  expect((await check(colibri, "git push", { workspace })).decision).toBe("require_grant");
  expect((await check(colibri, `echo > ${colibri.home}/config.toml`)).decision).toBe("block");
  expect((await check(colibri, "rm -r a", { workspace: `${colibri.home}/tasks/1/workspace` })).decision).toBe("allow");
  expect((await colibri.call("status")).seq).toBe(seq);
});

test("colibri gate check explains, and exits by the decision", async () => {
  const colibri = await startColibri();
  const held = await colibri.cli("gate", "check", "make && rm -r '/opt/\x1b[2Ja'");
  expect(held.code).toBe(1);
  expect(held.stdout).toMatch(/require_grant +outside-workspace +delete +outside +\/opt\/\\e\[2Ja/);
  expect((await colibri.cli("gate", "check", "-", { stdin: "git reset --hard" })).code).toBe(0);
  expect((await colibri.json("gate", "check", "--checkout", "git reset --hard")).rule).toBe("uncommitted-work");
  expect((await colibri.cli("gate", "check", "--tool", "read", JSON.stringify({ path: colibri.socket }))).code).toBe(5);
  expect((await colibri.cli("gate", "check", "--tool", "read", "a.txt")).code).toBe(2);
  expect((await colibri.cli("gate", "policy")).stdout).toContain('@id("own-state")');
});

test.each([
  ["py", "sums.example.com+a1b2", ["py", "files", "sums"]],
  ["py", "name+a1b2 https://sums.example.com/db", ["py", "files", "sums"]],
  ["mirror", "off", ["mirror"]],
])("init adds the second hosts that go with the index %s and the database %s", async (index, database, names) => {
  const bin = scratch({
    pip3: `#!/bin/sh\n[ $1 = config ] && echo "global.index-url='https://${index}.example.com/simple'"`,
    python3: "#!/bin/sh\necho https://py.example.com/simple https://files.example.com",
    go: `#!/bin/sh\n[ $2 = GOSUMDB ] && echo '${database}'`,
  });
  const { PATH } = process.env;
  process.env.PATH = bin;
  onCleanup(() => Object.assign(process.env, { PATH }));
  const { gate } = Bun.TOML.parse((await proposeNetwork()).toml);
  expect(gate.allow_hosts).toEqual(names.map((name) => `${name}.example.com`));
});

test("with uv and no pip, init learns the host of the files from the index", async () => {
  using index = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    routes: { "/simple/six/": new Response('<a href="https://files.example.com/packages/six.whl#sha256=0">six</a>') },
  });
  const bin = scratch({ uv: `#!/bin/sh\necho 'The default package index (by default: <${index.url}simple>).'` });
  const { PATH } = process.env;
  process.env.PATH = bin;
  onCleanup(() => Object.assign(process.env, { PATH }));
  expect(Bun.TOML.parse((await proposeNetwork()).toml).gate.allow_hosts).toContain("files.example.com");
});

test("init offers the registries that package managers report, without their credentials", async () => {
  const bin = scratch({
    npm: `#!/bin/sh\n[ $2 = get ] && echo "https://me:hun'ter2@npm.example.com/a/" || echo '@acme:registry = "https://acme.example.com:8443/"'`,
    pip3: `#!/bin/sh\n[ $1 = config ] && printf '%s\\n' "global.index-url='https://t0ken@py.example.com/simple'" "global.proxy='http://proxy.example.com'"`,
    go: "#!/bin/sh\necho https://go.example.com,https://go2.example.com,direct",
  });
  const { PATH } = process.env;
  process.env.PATH = bin;
  onCleanup(() => Object.assign(process.env, { PATH }));
  const proposal = await proposeNetwork();
  expect(Bun.TOML.parse(proposal.toml).gate.allow_hosts).toEqual(
    ["npm", "acme", "py", "go", "go2"].map((name) => `${name}.example.com${name === "acme" ? ":8443" : ""}`),
  );
});
