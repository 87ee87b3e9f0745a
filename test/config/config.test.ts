import { expect, test } from "bun:test";
import { renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "../../src/ground/config/load.ts";
import { Colibri, startColibri } from "../support/colibri.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

const load = (text) => loadConfig(join(scratch({ "config.toml": text }), "config.toml"));

test.each([
  ['max_running = "many"', /config\.toml: max_running: .*expected number/],
  ["max_runing = 2", /config\.toml: max_runing: unknown key/],
  ['timeout = "soon"', /timeout: expected a duration/],
  ['log_limit = "big"', /log_limit: expected a size/],
  ['[agents.a]\nharness = "vim"', /agents\.a\.harness: .*"pi"/],
  ['[agents.a]\nharness = "pi"\nprovider = "nowhere"', /agents\.a\.provider: expected a name under \[providers\]/],
  ['[repos.a]\npath = "src/shop"', /repos\.a\.path: expected an absolute path/],
  ["max_running = 1\n\nbroken =\n", /config\.toml:3: /],
])("a mistake names the file, the key and what was expected: %j", (text, message) => {
  expect(() => load(text)).toThrow(message);
});

test("a key pasted in place of its variable's name is refused without being repeated", () => {
  const text = '[providers.a]\napi = "openai-chat"\nbase_url = "http://127.0.0.1:1"\napi_key_env = "sk-pasted"';
  expect(() => load(text)).toThrow(/^(?!.*sk-pasted).*api_key_env: expected the name of an environment variable/);
});

test("a byte-order mark, CRLF and blank lines change nothing", () => {
  const clean =
    '# café\nmax_running = 3\nlog_limit = "1.5 MiB"\n[repos.shop]\npath = "/srv/café"\nverify = """\na\nb"""\n';
  expect(load(`\ufeff\r\n${clean.replaceAll("\n", "\r\n")}\r\n`)).toEqual(load(clean));
  expect(load(clean).log_limit).toBe(1.5 * 1024 * 1024);
});

test("a broken config stops a fresh start", async () => {
  const { code, stderr } = await new Colibri({ config: "max_running = 0" }).cli("start");
  expect(code).toBe(2);
  expect(stderr).toContain("max_running");
});

test("a config that is a link takes effect when its target is saved, also after the link has moved", async () => {
  const colibri = await startColibri();
  const link = join(colibri.home, "config.toml");
  const limitBecomes = (limit) => until(async () => (await colibri.call("status")).maxRunning === limit);
  for (const limit of [10, 20]) {
    const target = join(scratch({ "colibri.toml": `max_running = ${limit}` }), "colibri.toml");
    rmSync(link);
    symlinkSync(target, link);
    await limitBecomes(limit);
    writeFileSync(`${target}~`, `max_running = ${limit + 1}`);
    renameSync(`${target}~`, target);
    await limitBecomes(limit + 1);
  }
  expect((await colibri.call("status")).configProblem).toBeUndefined();
});

test("a saved config takes effect, and a broken one leaves the last good one in force", async () => {
  const colibri = await startColibri();
  const task = await colibri.intake();
  expect(task).toMatchObject({ status: "queued", reason: "no_agent" });
  writeFileSync(join(colibri.home, "config.toml"), 'max_running = 3\n[agents.a]\nharness = "test"');
  expect(await colibri.finished(task)).toMatchObject({ status: "done", agent: "a" });
  writeFileSync(join(colibri.home, "config.toml"), "max_running = -1");
  expect(await until(async () => (await colibri.call("status")).configProblem)).toContain("max_running");
  expect((await colibri.call("status")).maxRunning).toBe(3);
});
