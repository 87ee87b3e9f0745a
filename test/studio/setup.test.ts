import { describe, expect, test } from "bun:test";
import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { parse } from "jsonc-parser";
import { JsoncText } from "../../src/faces/studio/setup/jsonc.ts";
import { COLIBRI, Colibri, startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const FILES = {
  zed: [".config/zed/settings.json", "context_servers"],
  cursor: [".cursor/mcp.json", "mcpServers"],
  windsurf: [".codeium/windsurf/mcp_config.json", "mcpServers"],
  vscode: [".config/Code/User/mcp.json", "servers"],
  claude: [".claude.json", "mcpServers"],
};
const TASKS = ".config/zed/tasks.json";

function contentOf(text) {
  const errors = [];
  const value = parse(text.replace(/^\uFEFF/, ""), errors, { allowTrailingComma: true });
  expect(errors).toEqual([]);
  return value;
}

function withHome(files = {}, colibri = new Colibri()) {
  writeFiles(colibri.env.HOME, files);
  const path = (file) => join(colibri.env.HOME, file);
  return { colibri, path, read: (file) => readFileSync(path(file), "utf8") };
}

describe.each(Object.entries(FILES))("%s", (editor, [file, key]) => {
  const commented = `// Mine\n{ // top\n    /* café */ "theme": "One", // dark\n    "${key}": {\n        // first\n        "other": { "command": "x", },\n    },\n}\n`;
  test.each([
    ["comments and trailing commas", commented],
    ["CRLF and a byte order mark", `\uFEFF${commented.replaceAll("\n", "\r\n")}`],
    ["tabs and no final newline", '{\n\t"theme": "One"\n}'],
    ["one line", `{"${key}":{"other":{}},"n":1.0}`],
    ["one line with an address", '{"proxy": "http://proxy.example.com"}'],
    ["an empty object", "{}\n"],
    ["nothing", "", "{}\n"],
    ["only a comment", "// later", "// later\n{}\n"],
  ])("a file with %s survives setup and --remove", async (_, text, after = text) => {
    const { colibri, read } = withHome({ [file]: text });
    expect(await colibri.cli("setup", editor)).toMatchObject({ code: 0, stdout: expect.stringContaining("--write") });
    const once = read(file);
    expect(contentOf(once)).toMatchObject(contentOf(after));
    expect(contentOf(once)[key].colibri).toMatchObject({ command: COLIBRI, args: ["mcp"] });
    expect(contentOf(once)[key].colibri.env).toEqual({ COLIBRI_HOME: colibri.home });
    if (text.includes("\r")) expect(once).not.toMatch(/[^\r]\n/);
    expect((await colibri.cli("setup", editor)).stdout).not.toContain("Changed");
    expect(read(file)).toBe(once);
    await colibri.cli("setup", editor, "--remove");
    expect(read(file)).toBe(after);
  });
});

test("any member can be taken out of any layout, and every comment stays", () => {
  const gap = fc
    .array(fc.constantFrom(" ", "\n", "\r\n", "\t", "/* c, */", "// c,\n"), { maxLength: 3 })
    .map((parts) => parts.join(""));
  const members = fc.array(fc.array(gap, { minLength: 2, maxLength: 2 }), { minLength: 1, maxLength: 4 });
  const comments = (text) => text.match(/c,/g)?.length;
  const property = fc.property(members, fc.boolean(), gap, fc.nat(), (gaps, trailing, last, pick) => {
    const text = `{${gaps.map(([before, after], n) => `${before}"k${n}": ${n}${after}`).join(",")}${trailing ? "," : ""}${last}}`;
    const { [`k${pick % gaps.length}`]: gone, ...others } = contentOf(text);
    const file = new JsoncText(text, "{}");
    file.prune([`k${gone}`]);
    expect(contentOf(file.text)).toEqual(others);
    file.merge([], { new: [1] });
    expect(contentOf(file.text)).toEqual({ ...others, new: [1] });
    expect(comments(file.text)).toBe(comments(text));
  });
  fc.assert(property, { seed: 7, numRuns: 3000 });
});

test("repeating setup keeps what the user added, and guards change only when asked", async () => {
  const [file] = FILES.cursor;
  const entry =
    '{"mcpServers": {"colibri": {"command": "/old", /* mine */ "env": {"COLIBRI_MCP_SPAWN": "1", "TZ": "UTC"}}}}';
  const { colibri, read } = withHome({ [file]: entry });
  const envAfter = async (...flags) => {
    await colibri.cli("setup", "cursor", ...flags);
    return Object.keys(contentOf(read(file)).mcpServers.colibri.env).sort();
  };
  expect(await envAfter("--write")).toEqual(["COLIBRI_HOME", "COLIBRI_MCP_SPAWN", "COLIBRI_MCP_WRITE", "TZ"]);
  expect(await envAfter()).toHaveLength(4);
  expect(await envAfter("--read-only")).toEqual(["COLIBRI_HOME", "TZ"]);
  expect(read(file)).toContain(`"command": "${COLIBRI}", /* mine */`);
});

test("--dry-run, and --remove with nothing to remove, write nothing", async () => {
  const { colibri } = withHome();
  expect((await colibri.cli("setup", "zed", "--dry-run")).stdout).toContain('"agent_servers"');
  expect((await colibri.cli("setup", "zed", "--remove")).code).toBe(0);
  expect(readdirSync(colibri.env.HOME)).toEqual([]);
});

test.each([
  ['[{"label": }]', "line 1"],
  ["{}", "expected ["],
  [Buffer.from("// caf\xe9\n[]", "latin1"), "cannot be edited"],
])("a broken file stops every change", async (text, cause) => {
  const { colibri, path } = withHome({ [TASKS]: text });
  expect(await colibri.cli("setup", "zed")).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  expect(readFileSync(path(TASKS))).toEqual(Buffer.from(text));
  expect(existsSync(path(FILES.zed[0]))).toBe(false);
});

test("a file that cannot be written stops every change", async () => {
  // No name longer than this one can be made beside it, even by root.
  const name = "x".repeat(255);
  const { colibri, path, read } = withHome({ [FILES.zed[0]]: "{}" });
  symlinkSync(join(scratch({ [name]: "[]" }), name), path(TASKS));
  expect(await colibri.cli("setup", "zed")).toMatchObject({ code: 2, stderr: expect.stringContaining(path(TASKS)) });
  expect(read(FILES.zed[0])).toBe("{}");
  expect(readdirSync(path(".config/zed")).sort()).toEqual(["settings.json", "tasks.json"]);
});

test.each([
  ["claude", ".mcp.json", ".cursor/mcp.json"],
  ["cursor", ".cursor", ".cursor"],
])("a project's link does not lead setup %s to the user's own files", async (editor, link, target) => {
  const { colibri, path, read } = withHome({ ".cursor/mcp.json": "{}" });
  const project = scratch();
  symlinkSync(path(target), join(project, link));
  expect((await colibri.cli("setup", editor, "--write", "--project", project)).stderr).toContain("out of the project");
  expect(read(".cursor/mcp.json")).toBe("{}");
});

test("of a section that is given twice, the one that the editor reads gets the entry", async () => {
  const { colibri, read } = withHome({ ".cursor/mcp.json": '{"mcpServers":{"a":{}},"mcpServers":{"b":{}}}' });
  await colibri.cli("setup", "cursor");
  expect(Object.keys(JSON.parse(read(".cursor/mcp.json")).mcpServers)).toEqual(["b", "colibri"]);
});

test("a linked file stays a link and keeps its mode, and a project gets its own files", async () => {
  const real = join(scratch({ "claude.json": "{}" }), "claude.json");
  chmodSync(real, 0o640);
  const { colibri, path } = withHome();
  symlinkSync(real, path(".claude.json"));
  await colibri.cli("setup", "claude");
  expect(lstatSync(path(".claude.json")).isSymbolicLink()).toBe(true);
  expect([statSync(real).mode & 0o777, contentOf(readFileSync(real, "utf8")).mcpServers.colibri.type]).toEqual([
    0o640,
    "stdio",
  ]);
  const project = scratch();
  await colibri.cli("setup", "zed", "--project", { cwd: project });
  expect(readdirSync(join(project, ".zed")).sort()).toEqual(["settings.json", "tasks.json"]);
});

test("Zed's tasks run through a shell, and the selection stays text", async () => {
  const own = '// My tasks\n[\n  { "label": "build", "command": "make" }, // fast\n]\n';
  const { colibri, read } = withHome({ [TASKS]: own }, await startColibri());
  await colibri.cli("setup", "zed");
  const repo = makeRepo();
  const selection = "$(touch ran) `touch ran` '; touch ran; '\n\"$HOME\"";
  const run = (label, more = "") => {
    const { command, args, env } = contentOf(read(TASKS)).find((task) => task.label === `Colibri: ${label}`);
    const zed = {
      ZED_FILE: join(repo, "README.md"),
      ZED_ROW: "1",
      ZED_SELECTED_TEXT: selection,
      PATH: process.env.PATH,
    };
    return Bun.spawnSync(["sh", "-c", [command, ...args, more].join(" ")], { cwd: repo, env: { ...zed, ...env } });
  };
  expect(run("task from the selection", "--title Explain").exitCode).toBe(0);
  const [{ id }] = (await colibri.call("task.list")).tasks;
  expect(await colibri.task(id)).toMatchObject({
    repo,
    description: `File: README.md:1\n\`\`\`\n${selection}\n\`\`\``,
  });
  expect(existsSync(join(repo, "ran"))).toBe(false);
  expect(String(run("queued tasks").stdout)).toContain(id);
  expect(["status", "snapshot"].map((label) => run(label).exitCode)).toEqual([0, 0]);
  await colibri.cli("setup", "zed", "--remove");
  expect(read(TASKS)).toBe(own);
});
