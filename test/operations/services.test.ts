import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../src/ground/host/run.ts";
import { COLIBRI, Colibri, ROOT, startColibri } from "../support/colibri.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const CLEAN = { exitCode: 0, stdout: "", stderr: "" };
const RECORDER = '#!/bin/sh\necho "$(basename "$0") $*" >>"$(dirname "$0")/calls"\n';

/** The built program at a path that needs quoting. */
function awkwardProgram(name) {
  const directory = join(scratch(), name);
  mkdirSync(directory);
  symlinkSync(COLIBRI, join(directory, "colibri"));
  return join(directory, "colibri");
}

async function installed(colibri, manager, ...args) {
  return (await colibri.json("service", "install", "--manager", manager, "--root", scratch(), ...args)).file;
}

test.each(["systemd", "systemd-user"])(
  "the %s unit passes systemd-analyze, and leaves agents running",
  async (manager) => {
    const file = await installed(new Colibri(), manager, "--program", awkwardProgram("100% my tools"));
    expect(await run(["systemd-analyze", "verify", "--man=no", file])).toEqual(CLEAN);
    expect(readFileSync(file, "utf8")).toContain("\nKillMode=process\n");
  },
);

test("the rc.d script passes shellcheck, and hands daemon(8) the program as one word", async () => {
  const program = awkwardProgram("it's $my tools");
  const file = await installed(new Colibri(), "rc.d", "--program", program, "--user", "agents");
  expect(await run(["shellcheck", file])).toEqual(CLEAN);
  expect(statSync(file).mode & 0o111).toBe(0o111);
  const standIn = `load_rc_config() { :; }; run_rc_command() { eval "printf '%s\\n' $command_args"; }`;
  const { stdout } = await run(["sh", "-c", readFileSync(file, "utf8").replace(". /etc/rc.subr", () => standIn)]);
  expect(stdout).toEndWith(`-u\nagents\n${program}\ndaemon\n`);
});

test.each([
  ["systemd-user", "systemctl --user restart colibri", "systemctl --user disable --now colibri"],
  ["launchd", "launchctl bootstrap gui/", "launchctl bootout gui/"],
])("%s is installed and removed through its manager", async (manager, started, stopped) => {
  const bin = scratch({ systemctl: RECORDER, launchctl: RECORDER });
  const colibri = new Colibri({ env: { PATH: `${bin}:${process.env.PATH}` } });
  const lastCall = () => readFileSync(join(bin, "calls"), "utf8").trim().split("\n").at(-1);
  const { file } = await colibri.json("service", "install", "--manager", manager);
  expect(file).toStartWith(colibri.env.HOME);
  expect(readFileSync(file, "utf8")).toBe((await colibri.cli("service", "print", "--manager", manager)).stdout);
  expect(readFileSync(file, "utf8")).toContain(colibri.home);
  expect(lastCall()).toStartWith(started);
  await colibri.cli("service", "uninstall", "--manager", manager);
  expect(lastCall()).toStartWith(stopped);
  expect(existsSync(file)).toBe(false);
});

test("launchd is asked again while it still holds the old service", async () => {
  const busyOnce =
    '#!/bin/sh\n[ "$1" = bootstrap ] || exit 0\necho >> "$0.tries"\n[ "$(wc -l < "$0.tries")" -gt 1 ] || exit 5\n';
  const bin = scratch({ launchctl: busyOnce });
  const colibri = new Colibri({ env: { PATH: `${bin}:${process.env.PATH}` } });
  expect((await colibri.cli("service", "install", "--manager", "launchd")).code).toBe(0);
  expect(readFileSync(join(bin, "launchctl.tries"), "utf8")).toBe("\n\n");
});

test("a service that cannot start leaves no file behind", async () => {
  const bin = scratch({ systemctl: "#!/bin/sh\necho No bus >&2; exit 1\n" });
  const colibri = await startColibri({ env: { PATH: `${bin}:${process.env.PATH}` } });
  const install = async () => (await colibri.cli("service", "install", "--manager", "systemd-user")).stderr;
  expect(await install()).toContain("First: colibri stop");
  await colibri.kill();
  expect(await install()).toContain("No bus");
  expect(readdirSync(join(colibri.env.HOME, ".config/systemd/user"))).toEqual([]);
});

test("install-cli links into Homebrew only where it exists, and replaces no other program", async () => {
  const colibri = new Colibri();
  const root = scratch();
  expect((await colibri.cli("install-cli", "--root", root)).code).toBe(0);
  expect(readdirSync(root)).toEqual(["usr"]);
  expect((await run([join(root, "usr/local/bin/colibri-daemon"), "--help"])).stdout).toContain("colibri daemon");
  writeFiles(root, { "opt/homebrew/bin/colibri": "someone else's" });
  expect((await colibri.cli("install-cli", "--root", root)).stderr).toContain("is another program");
  await colibri.cli("install-cli", "--root", root, "--force");
  expect(realpathSync(join(root, "opt/homebrew/bin/colibri"))).toBe(COLIBRI);
});

test("the release archive is laid out for a system image, and its program runs", async () => {
  const out = scratch();
  const platform = `linux-${process.arch === "x64" ? "x64" : "aarch64"}`;
  expect((await run([process.execPath, join(ROOT, "scripts/release.ts"), "--out", out, platform])).exitCode).toBe(0);
  expect((await run(["sh", "-c", "sha256sum -c SHA256SUMS && tar -xzf *.tar.gz"], { cwd: out })).exitCode).toBe(0);
  expect((await run([join(out, "usr/local/bin/colibri-daemon"), "--help"])).stdout).toContain("colibri daemon");
  const unit = readFileSync(join(out, "usr/local/lib/systemd/system/colibri.service"), "utf8");
  expect(unit).toContain('ExecStart="/usr/local/bin/colibri" daemon');
}, 120_000);

test("probed capabilities feed routing, unless an agent declares the name", async () => {
  const bin = scratch({ zot: "#!/bin/sh\necho zot 9.9.9\n" });
  const colibri = await startColibri({ env: { PATH: `${bin}:${process.env.PATH}`, COLIBRI_HOST: "box" } });
  expect((await colibri.shell("true", { capabilities: ["git"] })).status).toBe("done");
  const task = await colibri.intake({ command: ["true"], capabilities: ["blender"] });
  expect(task.reason).toBe("no_agent");
  writeFiles(bin, { blender: "#!/bin/sh\n" });
  expect(await colibri.json("inventory")).toMatchObject({ host: "box", zot: "zot 9.9.9", package_manager: "apt" });
  expect((await colibri.finished(task)).status).toBe("done");

  await colibri.configure('[agents.artist]\nharness = "test"\ncapabilities = ["blender"]');
  expect((await colibri.call("inventory.get")).capabilities).not.toContain("blender");
  await colibri.kill();
  expect((await colibri.json("inventory")).capabilities).toEqual(expect.arrayContaining(["git", "linux"]));
});

test("metrics are printed, and served once a port is set", async () => {
  const colibri = await startColibri();
  await colibri.shell("false");
  const probe = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
  const { port } = probe;
  await probe.stop(true);
  await colibri.configure(`[metrics]\nport = ${port}`);
  const served = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
  for (const text of [served, (await colibri.cli("metrics")).stdout]) {
    expect(text).toContain('\ncolibri_tasks{status="failed"} 1\n');
    expect(text).toContain('\ncolibri_attempts_ended_total{outcome="failed"} 1\n');
    expect(text).toMatch(/^((# (HELP|TYPE) \w+ .+|\w+(\{\w+="[^"]*"\})? [\d.e+-]+)\n)+$/);
  }
});
