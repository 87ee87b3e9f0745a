import { expect, test } from "bun:test";
import { loadConfig } from "../../src/ground/config/load.ts";
import { pricerFor } from "../../src/subjects/cost/prices.ts";
import { Colibri } from "../support/colibri.ts";
import { scratch } from "../support/scratch.ts";

async function init(keys, COLIBRI_HOME = scratch()) {
  const PATH = scratch(Object.fromEntries(["claude", "codex", "pi", "zot"].map((name) => [name, "#!/bin/sh\n"])));
  const env = { ...Object.fromEntries(keys.map((key) => [key, "made-up"])), PATH, COLIBRI_HOME };
  const { path, notes } = JSON.parse((await new Colibri().cli("--json", "init", { env, cwd: PATH })).stdout);
  return { config: loadConfig(path), notes: notes.join("\n") };
}

test("init pairs each harness with a provider that it can use", async () => {
  const { config } = await init(["CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY", "DEEPSEEK_API_KEY"]);
  expect(config.agents).toMatchObject({
    claude: { provider: "claude-subscription" },
    codex: { provider: "openai" },
    pi: { provider: "openai" },
    zot: { provider: "deepseek" },
  });
});

test("a subscription is proposed for its own harness alone", async () => {
  const { config } = await init(["CODEX_ACCESS_TOKEN", "OPENAI_API_KEY"]);
  expect(config.agents).toMatchObject({ codex: { provider: "chatgpt" }, pi: { provider: "openai" } });
});

test("with no key, init guides to a Claude subscription", async () => {
  const { config, notes } = await init([]);
  expect(config.agents).toEqual({});
  expect(notes).toContain("claude setup-token");
});

test("once a key is exported, init adds the agents that it could not before, and only once", async () => {
  const home = scratch();
  await init([], home);
  expect((await init([], home)).notes).toContain("pi has no key");
  const { config } = await init(["ANTHROPIC_API_KEY"], home);
  expect(Object.keys(config.agents).sort()).toEqual(["claude", "pi", "zot"]);
  expect((await init(["ANTHROPIC_API_KEY", "OPENAI_API_KEY"], home)).config).toEqual(config);
});

test.each(["ANTHROPIC", "OPENAI", "DEEPSEEK", "OPENROUTER"])(
  "every model proposed for %s has a price",
  async (name) => {
    const { config } = await init([`${name}_API_KEY`]);
    const { model, models, provider } = config.agents.pi;
    for (const proposed of [model, ...Object.values(models)]) {
      expect(pricerFor(config, proposed, config.providers[provider].base_url)).toBeDefined();
    }
  },
);

test("the doctor says when no agent is configured", async () => {
  expect((await new Colibri().cli("doctor")).stdout).toMatch(/agents .* none.*colibri init/);
});

test("init leaves a config alone that its proposal would break", async () => {
  const text = '[providers.anthropic]\napi = "openai-chat"\nbase_url = "https://models.example.com/v1"\n';
  const env = { PATH: scratch({ claude: "#!/bin/sh\n" }), ANTHROPIC_API_KEY: "made-up" };
  const colibri = new Colibri({ config: text, env });
  expect((await colibri.cli("init", { cwd: env.PATH })).stderr).toContain("does not fit");
  expect(await Bun.file(`${colibri.home}/config.toml`).text()).toBe(text);
});
