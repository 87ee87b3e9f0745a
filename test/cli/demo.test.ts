import { expect, test } from "bun:test";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { COLIBRI, processesWith } from "../support/colibri.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

function demo(HOME, TMPDIR = scratch()) {
  const child = Bun.spawn([COLIBRI, "demo"], { env: { PATH: process.env.PATH, HOME, TMPDIR }, stderr: "pipe" });
  return { child, TMPDIR };
}

test("the demo takes no notice of the user's git settings, and leaves nothing behind", async () => {
  const HOME = scratch({
    ".gitconfig":
      "[core]\nautocrlf = true\nhooksPath = ~/hooks\n[commit]\ngpgSign = true\n[gpg]\nprogram = false\n[init]\ndefaultBranch = trunk\n",
    ".config/git/ignore": "*.sh\n",
    ".config/git/attributes": "*.sh text eol=crlf\n",
    "hooks/pre-commit": "#!/bin/sh\nexit 1\n",
  });
  chmodSync(join(HOME, "hooks/pre-commit"), 0o755);
  const { child, TMPDIR } = demo(HOME);
  expect((await child.stdout.text()).match(/Landed on main/g)).toHaveLength(3);
  expect(await child.exited).toBe(0);
  expect(readdirSync(TMPDIR)).toEqual([]);
}, 120_000);

test("a demo that is killed outright leaves no daemon and no file", async () => {
  const { child, TMPDIR } = demo(scratch());
  const homes = () => readdirSync(TMPDIR).map((name) => join(TMPDIR, name, "home"));
  const home = await until(() => homes().find((path) => existsSync(join(path, "tasks"))));
  const daemons = () => processesWith(join(home, "colibri.sock"));
  expect(daemons()).not.toEqual([]);
  child.kill("SIGKILL");
  await until(() => homes().length === 0 && daemons().length === 0, "the demo to be tidied up", 50_000);
});

test("a demo that cannot start names the variable to change, and leaves nothing behind", async () => {
  const long = "t".repeat(100);
  const { child, TMPDIR } = demo(scratch(), join(scratch({ [`${long}/mine`]: "" }), long));
  expect(await child.stderr.text()).toContain("Set TMPDIR to a shorter one.");
  await child.exited;
  expect(readdirSync(TMPDIR)).toEqual(["mine"]);
});
