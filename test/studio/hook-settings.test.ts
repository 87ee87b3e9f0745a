import { expect, test } from "bun:test";
import { lstatSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { Colibri } from "../support/colibri.ts";
import { scratch } from "../support/scratch.ts";

const MINE = { type: "command", command: "mine" };

/** Claude Code's settings, as a link into someone's dotfiles. */
function withSettings(contents) {
  const real = join(scratch(), "settings.json");
  writeFileSync(real, contents);
  const colibri = new Colibri({ env: { CLAUDE_CONFIG_DIR: scratch() } });
  const link = join(colibri.env.CLAUDE_CONFIG_DIR, "settings.json");
  symlinkSync(real, link);
  const read = (encoding = "utf8") => readFileSync(real, encoding);
  const commands = () =>
    parse(read().replace(/^\uFEFF/, "")).hooks.PreToolUse.map(({ hooks }) => hooks.map(({ command }) => command));
  return { hook: (verb, ...flags) => colibri.cli("hook", verb, "claude", ...flags), link, read, commands };
}

const OURS = expect.stringContaining(" hook claude --advise ");
const theirs = { name: "Zoë", hooks: { PreToolUse: [{ matcher: "Bash", hooks: [MINE] }] } };

test.each([
  ["CRLF and a byte order mark", `\uFEFF${JSON.stringify(theirs, null, "\t")}\n`.replaceAll("\n", "\r\n"), [["mine"]]],
  ["one line", JSON.stringify(theirs), [["mine"]]],
  ["comments", '// Mine\n{\n  "size": 1.0, // large\n  "hooks": { "Stop": [], /* later */ },\n}\n', []],
  ["no hooks", '{\n  "list": [1,2]\n}\n', []],
])("settings with %s get the hook last and once, and then are as they were", async (_, text, others) => {
  const { hook, link, read, commands } = withSettings(text);
  await hook("install", "--socket", "/elsewhere.sock");
  await hook("install");
  const once = read();
  await hook("install");
  expect([read(), commands()]).toEqual([once, [...others, [OURS]]]);
  expect(once).not.toContain("elsewhere");
  if (text.includes("\r")) expect(once).not.toMatch(/[^\r]\n/);
  await hook("uninstall");
  expect([read(), lstatSync(link).isSymbolicLink()]).toEqual([text, true]);
});

test("a hook that the user has put beside Colibri's stays", async () => {
  const hooks = [{ type: "command", command: "/old/colibri hook claude --advise /old.sock" }, MINE];
  const { hook, commands } = withSettings(JSON.stringify({ hooks: { PreToolUse: [{ matcher: "*", hooks }] } }));
  await hook("install");
  expect(commands()).toEqual([["mine"], [OURS]]);
});

test.each([
  ["install", "{ broken", "on line 1"],
  ["install", "null", "expected {"],
  ["install", '{"hooks": []}', "expected an object at hooks"],
  ["install", '{"hooks": {"PreToolUse": [{"command": "mine"}]}}', "a list `hooks`"],
  ["install", '{"name": "Zo\xeb"}', "utf-8"],
  ["uninstall", '{ "hooks": {}, "list": [1,2] }', ""],
])("%s leaves the Latin-1 file %s as it is", async (verb, text, complaint) => {
  const { hook, read } = withSettings(Buffer.from(text, "latin1"));
  const { code, stderr } = await hook(verb);
  expect([code === 0, stderr, read("latin1")]).toEqual([!complaint, expect.stringContaining(complaint), text]);
});
