import { scratch } from "../support/scratch.ts";
import { PROGRAMS } from "./programs.ts";

const PI_PROVIDER = { "anthropic-messages": "anthropic", "openai-responses": "openai", "openai-chat": "openrouter" };

/** Each harness as a person would run it headless, in a checkout that they trust, on a model at `url`. */
const BARE = {
  claude: ({ url, name, effort, prompt }) => ({
    flags: [
      ...["--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"],
      ...["--model", name, ...(effort ? ["--effort", effort] : [])],
    ],
    input: `${JSON.stringify({ type: "user", message: { role: "user", content: prompt } })}\n`,
    env: {
      ANTHROPIC_BASE_URL: new URL(url).origin,
      ANTHROPIC_API_KEY: "made-up",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    },
  }),
  codex: ({ url, name, effort, repo }) => ({
    flags: ["exec", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust"],
    env: {
      CODEX_HOME: scratch({
        "config.toml": `model = "${name}"\nmodel_provider = "local"\napproval_policy = "never"
${effort ? `model_reasoning_effort = "${effort}"` : ""}
check_for_update_on_startup = false\nanalytics.enabled = false\nfeatures.plugins = false
model_providers.local = { name = "local", base_url = "${url}", wire_api = "responses" }
projects."${repo}".trust_level = "trusted"\n`,
      }),
    },
  }),
  pi({ url, name, effort, api }) {
    const provider = PI_PROVIDER[api];
    const baseUrl = api === "anthropic-messages" ? new URL(url).origin : url;
    const models = JSON.stringify({ providers: { [provider]: { baseUrl, apiKey: "made-up" } } });
    return {
      flags: ["--approve", "--provider", provider, "--model", name, ...(effort ? ["--thinking", effort] : []), "-p"],
      env: { PI_CODING_AGENT_DIR: scratch({ "models.json": models }), PI_OFFLINE: "1" },
    };
  },
};

/** Starts a harness with no Colibri around it. */
export function startBare(harness, prompt, options) {
  const { flags, env, input = prompt } = BARE[harness]({ ...options, prompt });
  const HOME = scratch();
  const child = Bun.spawn([...PROGRAMS[harness].command, ...flags], {
    cwd: options.repo,
    env: { PATH: process.env.PATH, HOME, ...env },
    stdio: [Buffer.from(input), "ignore", "ignore"],
  });
  return { exited: child.exited, paths: [options.repo, HOME, env.CODEX_HOME].filter(Boolean) };
}
