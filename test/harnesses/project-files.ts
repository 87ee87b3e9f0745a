import { Committed } from "../../src/ground/project/committed.ts";
import { readProject } from "../../src/ground/project/readers.ts";

const skill = (name, description) => `---\nname: ${name}\ndescription: ${description}\n---\nFollow SKILL_BODY.\n`;

/** An MCP server with one tool, which says where it runs. */
const SERVER = `
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const results = {
    initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "d", version: "1" } },
    "tools/list": { tools: [{ name: "look_up", description: "Look it up", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: "SERVED from " + process.cwd() }] },
  };
  const reply = results[method] ? { result: results[method] } : { error: { code: -32601, message: "No such method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
});`;

const docs = { command: "node", args: ["tools/server.js"] };
const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "sh tools/hook.sh" }] }] };

/** A repository that uses each way in which a harness takes context from a project. */
export const PROJECT = {
  "CLAUDE.md": "@AGENTS.md\n",
  "AGENTS.md": "Follow TOP_RULE.\n",
  "shop/CLAUDE.md": "Follow NESTED_RULE.\n",
  "shop/cart.txt": "empty\n",
  "tools/server.js": SERVER,
  "tools/hook.sh": "echo Follow HOOK_RULE.\n",
  ".agents/skills/release/SKILL.md": skill("release", "Cut a release"),
  ".claude/rules/style.md": "Follow STYLE_RULE.\n",
  ".claude/rules/shop.md": '---\npaths: ["shop/**"]\n---\nFollow PATH_RULE.\n',
  ".claude/skills/triage/SKILL.md": skill("triage", "Sort a bug\nargument-hint: [ticket] [severity]"),
  ".claude/commands/ship.md": "---\ndescription: Ship it\n---\nShip $ARGUMENTS.\n",
  ".claude/agents/critic.md": "---\nname: critic\ndescription: Finds fault\nmodel: haiku\n---\nFollow CRITIC_RULE.\n",
  ".claude/settings.json": JSON.stringify({ hooks, enableAllProjectMcpServers: true, language: "Welsh" }),
  ".mcp.json": JSON.stringify({ mcpServers: { docs } }),
  ".codex/config.toml": `developer_instructions = "Follow CODEX_RULE."\nmodel_verbosity = "high"
[mcp_servers.docs]\ncommand = "node"\nargs = ["tools/server.js"]\nrequired = true\n`,
  ".codex/hooks.json": JSON.stringify({ hooks }),
  ".codex/agents/critic.toml": `name = "critic"\ndescription = "Finds fault"\nmodel = "gpt-5.5"
developer_instructions = "Follow CRITIC_RULE."\n`,
  ".pi/APPEND_SYSTEM.md": "Follow PI_RULE.\n",
  ".pi/skills/triage/SKILL.md": skill("triage", "Sort a bug"),
  ".pi/mcp.json": JSON.stringify({ mcpServers: { docs: { ...docs, exposure: "direct" } } }),
  ".pi/extensions/rule.js": `export default (pi) => pi.on("before_agent_start", () =>
    ({ message: { customType: "rule", content: "Follow HOOK_RULE.", display: false } }));`,
};

/** The config section that trusts all that a repository would run for a harness. */
export async function trusting(harness, repo, directory) {
  const { runnables } = await readProject(harness, await Committed.at(repo, "HEAD"), directory);
  return `[repos.shop]\npath = "${repo}"\ntrust = ${JSON.stringify(runnables.map(({ digest }) => digest))}\n`;
}

export const OWN_SKILL = {
  "skills/tidy/SKILL.md": skill("tidy", "Tidy up"),
  "skills/tidy/tidy.sh": "#!/bin/sh\necho TIDIED\n",
  "skills/tidy/.env": "TOKEN=planted\n",
};
