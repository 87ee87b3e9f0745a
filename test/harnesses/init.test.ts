import { expect, test } from "bun:test";
import { loadConfig } from "../../src/ground/config/load.ts";
import { pricerFor } from "../../src/subjects/cost/prices.ts";
import { standIn } from "../memory/support.ts";
import { Colibri } from "../support/colibri.ts";
import { scratch } from "../support/scratch.ts";

async function init(keys, COLIBRI_HOME = scratch(), ...flags) {
  const PATH = scratch(Object.fromEntries(["claude", "codex", "pi", "zot"].map((name) => [name, "#!/bin/sh\n"])));
  const env = { ...Object.fromEntries(keys.map((key) => [key, "made-up"])), PATH, COLIBRI_HOME };
  const { path, notes, terms } = JSON.parse(
    (await new Colibri().cli("--json", "init", ...flags, { env, cwd: PATH })).stdout,
  );
  return { config: loadConfig(path), notes: notes.join("\n"), terms };
}

test("init pairs each harness with a provider that it can use, and uses no subscription unasked", async () => {
  const { config, notes } = await init([
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_ACCESS_TOKEN",
    "OPENAI_API_KEY",
    "DEEPSEEK_API_KEY",
  ]);
  expect(Object.entries(config.agents).map(([name, { provider }]) => `${name} ${provider}`)).toEqual([
    "codex openai",
    "pi openai",
    "zot deepseek",
  ]);
  expect(Object.keys(config.providers)).toEqual(["openai", "deepseek"]);
  expect(notes).toMatch(/--subscription\nAnthropic's terms/);
});

test("asked to, it proposes a subscription for its own harness alone, and says what the terms say", async () => {
  const keys = ["CODEX_ACCESS_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY"];
  const { config, terms } = await init(keys, undefined, "--subscription");
  expect(config.agents).toMatchObject({
    claude: { provider: "claude-subscription" },
    codex: { provider: "chatgpt", model: "gpt-6.2-sol" },
    pi: { provider: "openai" },
  });
  expect(terms).toEqual([expect.stringContaining("legal-and-compliance"), expect.stringContaining("access-tokens")]);
  expect((await init([], undefined, "--subscription")).notes).toContain("claude setup-token");
});

test("once a key is exported, init adds the agents that it could not before, and only once", async () => {
  const home = scratch();
  await init([], home);
  expect((await init([], home)).notes).toContain("pi has no key");
  const { config } = await init(["ANTHROPIC_API_KEY"], home);
  expect(Object.keys(config.agents).sort()).toEqual(["claude", "pi", "zot"]);
  expect((await init(["ANTHROPIC_API_KEY", "OPENAI_API_KEY"], home)).config).toEqual(config);
});

test.each([
  ["ANTHROPIC", "claude-sonnet-5-6"],
  ["OPENAI", "gpt-6.2-sol"],
  ["DEEPSEEK", "deepseek-v4-pro"],
  ["OPENROUTER", "anthropic/claude-sonnet-5.6"],
])("for %s it proposes %s, the catalogue's newest, and every model has a price", async (name, newest) => {
  const { config } = await init([`${name}_API_KEY`]);
  const { model, models, provider } = config.agents.pi;
  expect(model).toBe(newest);
  for (const proposed of [model, ...Object.values(models)]) {
    expect(pricerFor(config, proposed, config.providers[provider].base_url)).toBeDefined();
  }
});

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

test("--server adds an agent for each model of a server once, beside the agents that are there", async () => {
  const data = [{ id: 'big "one"', meta: { n_ctx: 32768 } }, { id: "small:latest" }];
  const { url } = standIn(() => Response.json({ data }));
  const home = scratch();
  await init(["ANTHROPIC_API_KEY"], home);
  await init([], home, "--server", url, "--model", 'big "one"');
  const { config, notes } = await init([], home, "--server", `${url}/v1/`, "--model", "small");
  expect(config.providers.local).toMatchObject({ api: "openai-chat", base_url: `${url}/v1` });
  expect(config.agents).toMatchObject({
    claude: { provider: "anthropic" },
    local: { harness: "pi", provider: "local", model: 'big "one"', context_window: 32768 },
    "local-2": { provider: "local", model: "small:latest" },
  });
  expect(notes).toContain("set context_window yourself");
  expect((await init([], home, "--server", url, "--model", "small")).config).toEqual(config);
});

test.each([
  [() => Response.json({ data: [{ id: "a" }, { id: "b" }] }), "--model with one of: a, b"],
  [() => Response.json({ data: null }), "has no model yet"],
  [() => new Response("<html>"), "no list of models"],
  [() => new Response("Who?", { status: 401 }), "answered 401"],
  [
    () => Response.json({ data: [{ id: "a", meta: { n_ctx: 4096 } }] }),
    "4096 tokens, and an agent needs at least 8192",
  ],
])("--server writes nothing when it has no model that will do (%#)", async (answer, cause) => {
  const colibri = new Colibri();
  expect((await colibri.cli("init", "--server", standIn(answer).url, { cwd: scratch() })).stderr).toContain(cause);
  expect(await Bun.file(`${colibri.home}/config.toml`).text()).toBe("");
});
