import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { chatModel } from "../support/chat-model.ts";
import { COLIBRI, Colibri, startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { onCleanup, scratch, writeFiles } from "../support/scratch.ts";
import { DONE, PROGRAMS } from "./programs.ts";

const callOf = (command) => JSON.stringify({ tool_name: "Bash", tool_input: { command }, tool_use_id: "1" });
const decisionIn = ({ stdout }) => stdout && JSON.parse(stdout).hookSpecificOutput.permissionDecision;

/** How someone would run each agent by hand, with every command allowed. */
const BY_HAND = {
  claude: (url) => ({
    args: ["-p", "Go", "--allowedTools", "Bash", "--permission-mode", "manual"],
    env: {
      ANTHROPIC_BASE_URL: url.replace("/v1", ""),
      ANTHROPIC_API_KEY: "made-up",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    },
  }),
  codex: (url) => ({
    args: ["exec", "-s", "danger-full-access", "--dangerously-bypass-hook-trust", "Go"],
    files: {
      ".codex/config.toml": `model = "small"\nmodel_provider = "local"\ncheck_for_update_on_startup = false
        analytics.enabled = false\nfeatures.plugins = false\nfeatures.apps = false
        model_providers.local = { name = "local", base_url = "${url}", wire_api = "responses" }`,
    },
  }),
  pi: (baseUrl) => ({
    args: ["--mode", "json", "--model", "local/small", "Go"],
    env: { PI_OFFLINE: "1" },
    files: {
      ".pi/agent/models.json": JSON.stringify({
        providers: { local: { baseUrl, api: "openai-completions", apiKey: "made-up", models: [{ id: "small" }] } },
      }),
    },
  }),
};

describe.each(Object.keys(BY_HAND))("someone's own %s", (harness) => {
  test("does ordinary work, and does not discard uncommitted work until the hook is taken off", async () => {
    const colibri = await startColibri();
    const { HOME, PATH } = colibri.env;
    const { command, shell } = PROGRAMS[harness];
    const repo = makeRepo({ "a.txt": "committed" });
    writeFiles(repo, { "a.txt": "uncommitted" });
    const run = async () => {
      const model = chatModel([shell("touch ordinary"), shell("git checkout -- a.txt"), DONE]);
      const { args, env, files = {} } = BY_HAND[harness](model.url);
      writeFiles(HOME, files);
      const options = { cwd: repo, env: { HOME, PATH, ...env }, stdio: ["ignore", "ignore", "ignore"] };
      expect(await Bun.spawn([...command, ...args], options).exited).toBe(0);
      return readFileSync(join(repo, "a.txt"), "utf8");
    };
    expect((await colibri.cli("hook", "install", harness)).code).toBe(0);
    expect(await run()).toBe("uncommitted");
    expect(existsSync(join(repo, "ordinary"))).toBe(true);
    await colibri.cli("hook", "uninstall", harness);
    expect(await run()).toBe("committed");
  });
});

test("on someone's own agent the hook never allows, and asks when the daemon is away", async () => {
  const colibri = await startColibri();
  const options = { cwd: makeRepo(), stdin: callOf("ls") };
  const answer = async (harness) => decisionIn(await colibri.cli("hook", harness, "--advise", colibri.socket, options));
  expect(await answer("claude")).toBe("");
  await colibri.kill();
  expect([await answer("claude"), await answer("codex")]).toEqual(["ask", "deny"]);
});

test.each(["claude", "codex"])(
  "the hook for %s denies with no runner, and on input that it cannot read",
  async (harness) => {
    const colibri = new Colibri({ env: { COLIBRI_DAEMON_SOCKET: join(scratch(), "absent.sock") } });
    expect(decisionIn(await colibri.cli("hook", harness, { stdin: callOf("ls") }))).toBe("deny");
    expect(await colibri.cli("hook", harness, { stdin: "{" })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/\S/),
    });
  },
);

test("zot's extension denies by itself when the runner is silent", async () => {
  const sockets = scratch();
  const listen = (name) => Bun.listen({ unix: join(sockets, name), socket: { data() {} } });
  using _runner = listen("agent.sock");
  using _lifeline = listen("zot-gate.sock");
  const child = Bun.spawn([COLIBRI, "hook", "zot"], {
    env: { COLIBRI_DAEMON_SOCKET: join(sockets, "agent.sock") },
    stdin: "pipe",
  });
  onCleanup(() => child.kill());
  const call = { type: "event_intercept", id: "i1", tool_id: "t1", tool_name: "bash", tool_args: { command: "ls" } };
  child.stdin.write(`{"type":"hello_ack"}\n${JSON.stringify(call)}\n`);
  let said = "";
  for await (const chunk of child.stdout) {
    said += Buffer.from(chunk);
    if (said.includes("event_intercept_response")) break;
  }
  expect(said).toContain('"id":"i1","block":true');
});
