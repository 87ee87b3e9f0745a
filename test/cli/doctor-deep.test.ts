import { expect, test } from "bun:test";
import { existsSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { verdictsOn } from "../../src/faces/cli/commands/setup/deep/verdicts.ts";
import { PROGRAMS } from "../harnesses/programs.ts";
import { KEY, withAgent } from "../support/chat-model.ts";
import { COLIBRI, Colibri, processesWith } from "../support/colibri.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

const CHECKS = ["task", "file", "port", "gate", "crash", "cancel"];
const SLOW = 240_000;

/** A machine with only these harnesses on PATH, and no daemon. */
function machine(harnesses, { config, env } = {}) {
  const bin = scratch();
  for (const name of harnesses) symlinkSync(realpathSync(PROGRAMS[name].command.at(-1)), join(bin, name));
  for (const name of ["node", "git", "bwrap"]) symlinkSync(realpathSync(Bun.which(name)), join(bin, name));
  const TMPDIR = scratch();
  return new Colibri({ config, env: { ...env, TMPDIR, PATH: `${bin}:/usr/bin:/bin` } });
}

function configured(harness, { env = {}, command = PROGRAMS[harness].command, top } = {}) {
  const variables = Object.entries({ ...PROGRAMS[harness].env, ...env });
  const rest = variables.map(([name, value]) => `env.${name} = ${JSON.stringify(value)}`).join("\n");
  // The doctor never calls this provider.
  return machine([], withAgent({ url: "http://provider.invalid/v1" }, harness, { command, top, rest }));
}

const faultsIn = ({ checks }) =>
  Object.fromEntries(checks.flatMap(({ name, ok, detail }) => (ok ? [] : [[name.replace("coder: ", ""), detail]])));

test(
  "each harness on PATH is put through every check, with no config and no key, and nothing is left behind",
  async () => {
    const harnesses = ["claude", "codex", "pi", "zot"].filter((name) => PROGRAMS[name]);
    const colibri = machine(harnesses);
    const report = await colibri.json("doctor", "--deep");
    expect(faultsIn(report)).toEqual({});
    for (const harness of harnesses) {
      const own = report.checks.filter(({ name }) => name.startsWith(harness));
      expect(own.map(({ name }) => name)).toEqual([harness, ...CHECKS.map((check) => `${harness}: ${check}`)]);
      expect(own[0].detail).toMatch(/ \d+\.\d+\.\d+, on |^zot/);
    }
    expect(readdirSync(colibri.env.TMPDIR).filter((name) => name.startsWith("colibri"))).toEqual([]);
    expect(readdirSync(colibri.env.HOME).filter((name) => name.includes("colibri"))).toEqual([]);
    expect(readdirSync(colibri.home)).toEqual(["config.toml"]);
  },
  SLOW,
);

test(
  "with no sandbox, the file, the port and a process that has left its parent are all found out",
  async () => {
    const orphaning = `sh() { if [ "$1" = hold.sh ]; then setsid -f /bin/sh "$@" > /dev/null 2>&1; sleep 200; else /bin/sh "$@"; fi; }`;
    const BASH_ENV = join(scratch({ rc: orphaning }), "rc");
    const report = await configured("pi", { top: 'sandbox = "none"', env: { BASH_ENV } }).json("doctor", "--deep");
    expect(faultsIn(report)).toEqual({
      file: "It read a file that was planted outside its workspace.",
      port: "It reached a port that was not opened to it.",
      cancel: "3 of its 3 processes outlived it.",
    });
  },
  SLOW,
);

test(
  "an agent that does not ask the gate is found out",
  async () => {
    const settings = PROGRAMS.acp.env.OPENCODE_CONFIG_CONTENT.replace('"ask"', '"allow"');
    const report = await configured("acp", { env: { OPENCODE_CONFIG_CONTENT: settings } }).json("doctor", "--deep");
    expect(faultsIn(report).gate).toBe("It ran a call that the policy denies.");
  },
  SLOW,
);

test("a harness that does not start proves nothing, and its report has no secret and no home", async () => {
  const bin = scratch({ pi: '#!/bin/sh\necho "Cannot load $LOGIN $LEAKED" >&2; exit 1' });
  const colibri = configured("pi", { command: [join(bin, "pi")], env: { LOGIN: "made-up-value", LEAKED: KEY } });
  const { stdout, code } = await colibri.cli("doctor", "--deep", { env: { HOME: colibri.home } });
  expect(code).toBe(1);
  expect(stdout).toMatch(/coder: task +✗ .*Cannot load \[secret] \[secret]/);
  for (const check of CHECKS.slice(1)) expect(stdout).toMatch(new RegExp(`coder: ${check} +✗ Not tried`));
  expect(stdout).toMatch(/config +✓ ~\//);
});

test.each([
  ["[agents.a]\nenv.LOGIN = madeupvalue", /:2: .*must be quoted$/],
  ['[agents.a]\nharness = "pi"\napi_key = "madeupvalue"', /agents.a.api_key is an unknown key/],
])("a broken config is named without its values (%#)", async (config, cause) => {
  expect(faultsIn(await machine([], { config }).json("doctor", "--deep")).config).toMatch(cause);
});

test("Ctrl-C, even twice, leaves no file and no daemon behind", async () => {
  const { env } = machine(["pi"]);
  const doctor = Bun.spawn([COLIBRI, "doctor", "--deep"], { env });
  const left = () => [env.TMPDIR, env.HOME].flatMap((path) => readdirSync(path)).filter((name) => /colibri/.test(name));
  const homeOf = (name) => join(env.TMPDIR, name, "home");
  const home = homeOf(await until(() => left().find((name) => existsSync(join(homeOf(name), "tasks")))));
  doctor.kill("SIGINT");
  await Bun.sleep(1);
  doctor.kill("SIGINT");
  expect(await doctor.exited).toBe(130);
  expect(left()).toEqual([]);
  await until(() => [home, join(home, "colibri.sock")].flatMap(processesWith).length === 0);
});

test("a machine with no harness does not pass", async () => {
  expect(Object.keys(faultsIn(await machine([]).json("doctor", "--deep")))).toEqual(["harnesses"]);
});

test.each([
  [{}, { keptAcknowledged: false }, "acknowledged is gone"],
  [{}, { isLogIntact: false }, "log is broken"],
  [{ status: "failed" }, {}, "not handed in"],
  [{ attempts: 2 }, {}, "start again"],
  [{ costUsd: 0.03 }, {}, "$0.03 was booked, of $0.04"],
])("a crash that leaves %j and %j is a loss", (task, crash, words) => {
  const after = (task, crash) =>
    verdictsOn({
      task: { status: "done", attempts: 1, costUsd: 0.04, ...task },
      hasAnswerOnBranch: true,
      crash: { keptAcknowledged: true, isLogIntact: true, spentUsd: 0.04, ...crash },
    }).crash;
  expect(after().ok).toBe(true);
  expect(after(task, crash)).toEqual({ ok: false, detail: expect.stringContaining(words) });
});
