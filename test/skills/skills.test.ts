import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { guardedTools } from "../../src/faces/mcp/guarded-tools.ts";
import { READ_TOOLS } from "../../src/faces/mcp/read-tools.ts";
import { BUILT_IN } from "../../src/subjects/skills/built-in/table.ts";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { refusalOf } from "../support/until.ts";

const skill = (name, description, body = "") => ({
  [`skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: ${description}\n---\n${body}`,
});
const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
const found = async (client, query, more) =>
  (await client.call("skill.search", { query, ...more })).skills.map(({ name }) => name);

test("search ranks a name over a description over a body, and takes any text", async () => {
  const colibri = await startColibri({
    files: {
      ...skill("deploy", "Ship the app", "Run the migrations first."),
      ...skill("schema", "Review a migration before it runs"),
      ...skill("migration", "Change the database"),
      ...skill("menu", "Crème brûlée, 数据库迁移 and parseConfigFile"),
    },
  });
  expect(await found(colibri, "what about migrations?", { limit: 3 })).toEqual(["migration", "schema", "deploy"]);
  for (const query of ["creme BRULEE", "迁移", "parse_config_file"])
    expect((await found(colibri, query))[0]).toBe("menu");
  for (const query of ["", '" OR * NEAR(', "zebra"]) expect(await found(colibri, query)).toEqual([]);
  expect((await colibri.cli("skills", "show", "migrations")).stderr).toContain("The nearest is migration.");
  expect((await colibri.cli("skills", "search", "nothing", "starts")).stdout).toMatch(/^NAME.*\ncolibri-stuck-task/);
});

test("the catalog follows the disk", async () => {
  const colibri = await startColibri();
  writeFiles(join(colibri.env.HOME, ".agents"), skill("birds", "About herons"));
  expect(await found(colibri, "heron")).toEqual(["birds"]);
  writeFiles(join(colibri.env.HOME, ".agents"), skill("birds", "About egrets"));
  expect([await found(colibri, "heron"), await found(colibri, "egret")]).toEqual([[], ["birds"]]);
  rmSync(join(colibri.env.HOME, ".agents"), { recursive: true });
  expect(await found(colibri, "egret")).toEqual([]);
});

test("files as people save them are read, and broken ones are reported and skipped", async () => {
  const files = {
    "skills/windows/SKILL.md":
      "\uFEFF---\r\nname: windows\r\ndescription: >\r\n  Two\r\n  lines\r\n---\r\n\r\nBody\r\n",
    "skills/copied/SKILL.md": "---\nname:\u00a0copied\ndescription:\u00a0From\u00a0a page\n---",
    ...skill("colon", "Use when: it rains"),
    "skills/group/renamed/SKILL.md": "---\nname: other\ndescription: Nested\n---",
    "skills/bare/SKILL.md": "# No front matter",
    "skills/silent/SKILL.md": "---\nname: silent\n---\nText",
    "skills/hopeless/SKILL.md": "---\n[ description\n---\n",
    "skills/hinted/SKILL.md": "---\nname: hinted\ndescription: Hinted\nargument-hint: [ticket] [severity]\n---\n",
    ...skill("huge", "Too long", "x".repeat(600_000)),
    "skills/latin/SKILL.md": Buffer.from("---\nname: latin\ndescription: Café\n---\n", "latin1"),
    "skills/README.md": "Not a skill",
  };
  const colibri = await startColibri({ files });
  mkdirSync(join(colibri.home, "skills/pipe"));
  Bun.spawnSync(["mkfifo", join(colibri.home, "skills/pipe/SKILL.md")]);
  const { skills, problems } = await colibri.call("skill.list");
  expect(skills.filter(({ path }) => path).map(({ name, description }) => [name, description])).toEqual([
    ["colon", "Use when: it rains"],
    ["copied", "From a page"],
    ["hinted", "Hinted"],
    ["renamed", "Nested"],
    ["windows", "Two lines"],
  ]);
  expect(problems.map(({ path, skipped, problem }) => `${path.split("/").at(-1)} ${skipped} ${problem}`)).toEqual(
    [
      /^bare true .*front matter/,
      /^renamed false .*name/,
      /^hopeless true .*YAML/,
      /^huge true .*larger/,
      /^latin true .*UTF-8/,
      /^pipe true .*not a file/,
      /^silent true .*description/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect((await colibri.cli("skills", "show", "windows")).stdout).toBe("Body\n");
  expect(await colibri.cli("skills")).toMatchObject({ code: 1, stdout: expect.stringContaining("skipped") });
});

test("a skill gives its own files and no others", async () => {
  const outside = scratch({ planted: "private", "SKILL.md": "---\ndescription: private\n---" });
  const repo = makeRepo();
  const files = { ...skill("kit", "Tools"), "skills/kit/scripts/go.sh": "echo go", "skills/kit/.env": "private" };
  const colibri = await startColibri({ files, config: `[repos.shop]\npath = "${repo}"` });
  symlinkSync(join(outside, "planted"), join(colibri.home, "skills/kit/link"));
  mkdirSync(join(repo, ".agents/skills"), { recursive: true });
  symlinkSync(outside, join(repo, ".agents/skills/borrowed"));
  expect(await colibri.call("skill.get", { name: "kit", file: "./scripts/go.sh" })).toMatchObject({
    text: "echo go",
    files: ["scripts/go.sh"],
  });
  for (const file of ["link", ".env", "../../config.toml", join(outside, "planted")]) {
    expect((await refusalOf(colibri.call("skill.get", { name: "kit", file }))).code).toBe("NOT_FOUND");
  }
  expect((await colibri.call("skill.list")).problems).toMatchObject([
    { problem: expect.stringContaining("link out of") },
  ]);
});

test("a repository's skill wins its name there, and an agent sees only its own repository's", async () => {
  const shop = makeRepo(under(".agents", skill("style", "Shop heron")));
  const bank = makeRepo(under(".agents", skill("vault", "Bank heron")));
  const config = `[repos.shop]\npath = "${shop}"\n[repos.bank]\npath = "${bank}"`;
  const colibri = await startColibri({ config, files: skill("style", "General heron") });
  expect((await colibri.call("skill.get", { name: "style" })).skill.description).toBe("General heron");
  expect((await found(colibri, "heron", { repo: "bank" })).sort()).toEqual(["style", "vault"]);
  const task = await colibri.script([`run: ${WAIT_FOR_RELEASE}`], { repo: shop });
  await colibri.blocked(task);
  const agent = await colibri.connect();
  const [attempt] = readdirSync(join(colibri.home, "tasks", task.id)).filter((name) => name.startsWith("1-"));
  await agent.call("attempt.attach", { attempt: `${task.id}.${attempt}`, role: "agent" });
  expect((await agent.call("skill.search", { query: "heron", repo: "bank" })).skills).toEqual([
    { name: "style", description: "Shop heron", repo: "shop" },
  ]);
});

test("the built-in skills name only tools and commands that exist", async () => {
  const colibri = await startColibri();
  const text = Object.values(BUILT_IN).join("\n");
  const tools = Object.keys({ ...READ_TOOLS, ...guardedTools({ write: true }) });
  expect(tools).toEqual(expect.arrayContaining(text.match(/colibri_\w+/g)));
  for (const [, command, rest] of text.matchAll(/(?:`| {4})colibri ([a-z-]+)([^`\n]*)/g)) {
    const { stdout } = await colibri.cli(command, "--help");
    for (const word of [`Usage: colibri ${command}`, ...(rest.match(/--[a-z]+/g) ?? [])])
      expect(stdout).toContain(word);
  }
});
