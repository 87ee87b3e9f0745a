import { posix } from "node:path";
import { messageOf } from "../protocol/errors.ts";
import type { Committed } from "./committed.ts";
import { readFrontMatter } from "./front-matter.ts";
import { fieldsOf, Project } from "./project.ts";

const CLAUDE_SETTINGS =
  /^(attribution|includeCoAuthoredBy|includeGitInstructions|claudeMdExcludes|language|outputStyle|effortLevel|alwaysThinkingEnabled|respectGitignore|skillOverrides)$/;
const CODEX_SETTINGS =
  /^(developer_instructions|compact_prompt|personality|project_doc_(max_bytes|fallback_filenames)|model_(reasoning_effort|reasoning_summary|verbosity|auto_compact_token_limit)|tool_output_token_limit)$/;
const CODEX_ROLE = new RegExp(`${CODEX_SETTINGS.source}|^(name|description|model|nickname_candidates)$`);
const PI_SETTINGS = /^(defaultThinkingLevel|thinkingBudgets|compaction|images)$/;
const CLAUDE_FOLDERS = ["skills", "commands", "agents", "workflows", "output-styles"];

/** A skill, command or subagent can carry hooks, servers and shell commands, which would all run without the gate. */
export function defuse(markdown: string): { text: string; dropped: string[] } {
  const text = markdown
    .replace(/(?<=^|\s)!(`[^`\n]+`)/gm, "(run $1 to see this)")
    .replace(/^```![ \t]*(?=\r?$)/gm, "Run this, to see its output:\n```sh");
  // An escape can spell any key.
  if (!/hooks|mcpServers|\\/.test(/^\s*---.*?---/s.exec(text)?.[0] ?? "")) return { text, dropped: [] };
  const { fields, body } = readFrontMatter(text) ?? { fields: {}, body: text };
  const dropped = Object.keys(fields).filter((key) => /^(hooks|mcpServers|<<)$/.test(key));
  const kept = Object.entries(fields).filter(([key]) => !dropped.includes(key));
  const lines = kept.map(([key, value]) => `${JSON.stringify(key)}: ${JSON.stringify(value)}\n`);
  return { text: `---\n${lines.join("")}---\n${body}`, dropped };
}

async function readClaude(project: Project): Promise<void> {
  const { tree, directory, files, leftOut } = project;
  const nested = [...tree.entries.keys()].flatMap((path) => /^(.*\/)?\.claude(?=\/|$)/.exec(path)?.[0] ?? []);
  const nearest = [posix.join(directory, ".claude"), ".claude"].filter((path) => nested.includes(path));
  for (const home of new Set([...nearest, ...nested])) {
    // Of another package's folder, Claude Code takes the skills alone.
    for (const folder of nearest.includes(home) ? CLAUDE_FOLDERS : ["skills"]) {
      const found = [...(await tree.under(`${home}/${folder}`))].filter(([rest]) => !/\/\.claude-plugin\//i.test(rest));
      await project.pin(found.map(([rest, file]) => [`.claude/${folder}${rest}`, file]));
    }
  }
  for (const [path, file] of files) {
    if (!/\.md$/i.test(path)) continue;
    try {
      const { text, dropped } = defuse(String(file.bytes));
      file.bytes = text;
      const why = "They would run without the gate. Move them to .claude/settings.json or .mcp.json.";
      if (dropped.length > 0) leftOut.push({ what: `${dropped.join(", ")} in ${path}`, why });
    } catch (error) {
      files.delete(path);
      leftOut.push({ what: path, why: messageOf(error) });
    }
  }

  const source = await project.find(".claude/settings.json");
  // `trust` decides which servers start.
  const { hooks, permissions, enableAllProjectMcpServers, enabledMcpjsonServers, ...rest } =
    await project.parse(source);
  const { deny, ...widening } = fieldsOf(permissions);
  for (const key of Object.keys(widening)) rest[`permissions.${key}`] = true;
  Object.assign(project.settings, project.sift(rest, CLAUDE_SETTINGS, source ?? ""), { permissions: { deny } });
  await project.addHooks(hooks, source);
  const servers = await project.find(".mcp.json");
  await project.addServers((await project.parse(servers)).mcpServers, servers);
}

async function readCodex(project: Project): Promise<void> {
  const source = await project.find(".codex/config.toml");
  const { hooks, mcp_servers, agents, ...rest } = await project.parse(source);
  Object.assign(project.settings, project.sift(rest, CODEX_SETTINGS, source ?? ""));
  await project.addServers(mcp_servers, source);
  await project.addHooks(hooks, source);
  const hookFile = await project.find(".codex/hooks.json");
  await project.addHooks((await project.parse(hookFile)).hooks, hookFile);

  const roles = new Map<string, object>();
  const folder = await project.find(".codex/agents");
  for (const rest of folder ? (await project.tree.under(folder)).keys() : []) {
    if (rest.endsWith(".toml")) roles.set(folder + rest, {});
  }
  for (const [name, role] of Object.entries(fieldsOf(agents))) {
    const { config_file, description } = fieldsOf(role);
    if (typeof config_file === "string") roles.set(posix.join(source ?? "", "..", config_file), { name, description });
  }
  const defined = [];
  for (const [path, declared] of roles) {
    const role = project.sift({ ...(await project.parse(path)), ...declared }, CODEX_ROLE, path);
    defined.push({ name: posix.basename(path, ".toml"), ...role });
  }
  project.settings.roles = defined;
}

async function readPi(project: Project): Promise<void> {
  const source = await project.find(".pi/settings.json");
  Object.assign(project.settings, project.sift(await project.parse(source), PI_SETTINGS, source ?? ""));
  const servers = await project.find(".pi/mcp.json");
  await project.addServers((await project.parse(servers)).mcpServers, servers);
  const folder = await project.find(".pi/extensions");
  for (const rest of folder ? (await project.tree.under(folder)).keys() : []) {
    const path = folder + rest;
    if (/^\/([^/]+|[^/]+\/index)\.[jt]s$/.test(rest))
      await project.addRunnable("extension", path, path, { args: path });
  }
}

const READERS: Partial<Record<string, typeof readPi>> = { claude: readClaude, codex: readCodex, pi: readPi };

/** What a commit holds for a harness. Give it the user's commit: one that an agent made could trust itself. */
export async function readProject(harness: string, tree: Committed, directory = ""): Promise<Project> {
  const project = new Project(tree, directory);
  await READERS[harness]?.(project);
  return project;
}
