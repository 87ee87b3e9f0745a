import { join } from "node:path";
import { startGateway } from "../../../test/gateway/gateway.ts";
import { TEST_AGENT } from "../../../test/mcp/clients.ts";
import { notesServer } from "../../../test/mcp/notes.ts";
import { chatModel, withAgent } from "../../../test/support/chat-model.ts";
import { ROOT } from "../../../test/support/colibri.ts";
import { git, makeRepo } from "../../../test/support/repo.ts";
import { scratch } from "../../../test/support/scratch.ts";

const FILES = {
  "policy/notes.cedar":
    'permit (principal, action == Action::"tool", resource) when { resource.target like "mcp__notes__*" };',
  "skills/release/SKILL.md": "---\nname: release\ndescription: Cut a release\n---\nTag it, and push the tag.",
};

const agent = (name: string, settings: string, provider = "local"): string =>
  `[agents.${name}]\nprovider = "${provider}"\nmodel = "small"\n${settings}\n`;

/** A daemon with something of every kind configured, and a repository with a remote. */
export async function install() {
  const repo = makeRepo();
  const remote = scratch();
  git(remote, "init", "--quiet", "--bare");
  git(repo, "remote", "add", "origin", remote);
  const model = chatModel([{ text: "The failure comes from the rounding in the total. I will fix it there." }]);
  const rest = [
    agent("busy", 'harness = "test"\nmax_running = 1'),
    agent("remote", 'harness = "test"\nplacement = "node"'),
    agent("unlucky", 'harness = "test"\nplacement = "node"', "flaky"),
    `[providers.flaky]\napi = "openai-chat"\nbase_url = "${model.url}"\napi_key_env = "LOCAL_KEY"`,
    agent("pi", `harness = "pi"\ncommand = ${JSON.stringify([process.execPath, join(ROOT, "node_modules/.bin/pi")])}`),
    `[repos.shop]\npath = "${repo}"\nverify = "true"`,
    "[budget]\ndaily_usd = 1000\nmonthly_usd = 30000",
    '[routines.lint]\ncommand = ["true"]',
    '[notify.quiet]\ncommand = ["true"]\non = ["alert"]',
    notesServer('calls = true\nagents = ["pi"]'),
  ].join("\n");
  const options = withAgent(model, "test", { command: [TEST_AGENT], rest });
  return { repo, colibri: await startGateway({ ...options, files: FILES }) };
}

export type Installation = Awaited<ReturnType<typeof install>>;
