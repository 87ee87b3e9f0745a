import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Colibri, ROOT, startColibri } from "../support/colibri.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

const STUDIO = join(ROOT, "dist/colibri-studio");

/** A machine with a display and a stand-in for Zed's launcher, and no daemon yet. */
function withZed() {
  const bin = scratch({ zeditor: '#!/bin/sh\necho "zed opened [$1]"\n' });
  const colibri = new Colibri({ env: { PATH: `${bin}:${process.env.PATH}`, DISPLAY: ":999" } });
  onCleanup(() => colibri.cli("stop"));
  return colibri;
}

function onTerminal(env) {
  let screen = "";
  const data = (_terminal, chunk) => {
    screen += Buffer.from(chunk);
  };
  const child = Bun.spawn([STUDIO], { env: { ...env, TERM: "xterm" }, terminal: { cols: 120, rows: 30, data } });
  onCleanup(() => child.kill("SIGKILL"));
  return { child, shows: (text) => until(() => screen.includes(text), text) };
}

test("it starts the daemon, sets Zed up and opens the project, and can be run again", async () => {
  const colibri = withZed();
  const project = join(scratch({ "my $(project)/a": "" }), "my $(project)");
  expect((await colibri.cli("studio", project, "--no-start")).code).toBe(3);
  const first = await colibri.cli("studio", project);
  expect(first.stdout).toMatch(/Started the daemon[\s\S]*Changed .*settings.json/);
  expect(first.stdout).toContain(`zed opened [${project}]`);
  expect((await colibri.cli("status")).code).toBe(0);
  expect((await colibri.cli("studio", project)).stdout).not.toMatch(/Started|Changed/);
});

test.each([
  ["n", 3],
  ["", 0],
])("on a terminal it offers to start the daemon, and takes %j", async (answer, code) => {
  const colibri = withZed();
  const { child, shows } = onTerminal(colibri.env);
  await shows("Start it?");
  child.terminal.write(`${answer}\n`);
  expect(await child.exited).toBe(code);
  expect(existsSync(colibri.socket)).toBe(code === 0);
});

test("without Zed it opens the terminal dashboard", async () => {
  const colibri = await startColibri();
  await colibri.finished(colibri.script(["say: Hello"], { title: "Seen on the dashboard" }));
  const { child, shows } = onTerminal(colibri.env);
  await shows("Seen on the dashboard");
  child.terminal.write("q");
  expect(await child.exited).toBe(0);
  expect(readdirSync(colibri.env.HOME)).not.toContain(".config");
});
