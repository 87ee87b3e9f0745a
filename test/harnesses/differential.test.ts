import { expect, test } from "bun:test";
import { chatModel } from "../support/chat-model.ts";
import { makeRepo } from "../support/repo.ts";
import { startBare } from "./bare.ts";
import { DONE, startWith } from "./programs.ts";
import { PROJECT, trusting } from "./project-files.ts";

const PROMPT = "Count the apples";
const HEADERS_OF_THE_HOP = /^(authorization|x-api-key|connection|content-length|host|accept-\w+|sec-fetch-mode)$/;
/** Fields that differ between any two runs, and the bound on output that a budget needs. */
const NOT_COMPARED = /^(id|metadata|client_metadata|prompt_cache_key|max_(output_|completion_)?tokens)$/;

/** All that may differ, as docs/harnesses.md lists it. Each pattern is taken out of both requests. */
const TOOLS = /^(mcp__colibri|colibri_|Cron|E\w+Worktree|ScheduleWakeup|WebSearch|web_search|goals)/;
const TEXT = [
  /^(- )?(mcp__colibri|colibri_|Cron|E\w+Worktree|ScheduleWakeup|WebSearch|goals:).*\n/gm,
  /^# auto memory\n[\s\S]*?(?=^# Environment)/m,
  /^ *(\/\/ True allocates a PTY.*|tty\?: boolean;)\n/gm,
  /(?<=Current branch: ).*/,
  /(?<=^x-anthropic-billing-header).*/,
];

const nameOf = (tool) => String(tool.name ?? tool.type);

/** A request as lines of text, without its prompt, which under Colibri comes with a briefing. */
function linesOf({ body, headers }, paths) {
  const comparable = (key, value) => {
    if (NOT_COMPARED.test(key) || key === "tty") return undefined;
    if (key === "tools")
      return value.filter((tool) => !TOOLS.test(nameOf(tool))).sort((a, b) => nameOf(a).localeCompare(nameOf(b)));
    if (typeof value !== "string") return value;
    if (value.includes(PROMPT)) return PROMPT;
    const placed = paths.reduce((text, path) => text.replaceAll(path, "PLACE"), value);
    return TEXT.reduce((text, pattern) => text.replace(pattern, ""), placed).split("\n");
  };
  const names = [...headers.keys()].filter((name) => !HEADERS_OF_THE_HOP.test(name));
  const betas = headers.get("anthropic-beta");
  const text = JSON.stringify({ names, betas, body: JSON.parse(JSON.stringify(body), comparable) }, null, 1);
  return text.split("\n");
}

test.each([
  ["claude", "claude-sonnet-4-6[1m]", "anthropic-messages", "claude-haiku-4-5"],
  ["codex", "gpt-5.5", "openai-responses", "gpt-5.5"],
  ["codex", "gpt-6-sol", "openai-responses", "gpt-5.5"],
  ["pi", "claude-sonnet-4-6", "anthropic-messages", "none"],
  ["pi", "gpt-5.5", "openai-responses", "none"],
])("%s asks %s the same with Colibri as without", async (harness, name, api, side) => {
  const repo = makeRepo(PROJECT);
  const alone = chatModel([DONE]);
  const { exited, paths } = startBare(harness, PROMPT, { url: alone.url, name, api, repo, effort: "low" });
  expect(await exited).toBe(0);

  const rest = `effort = "low"\nside_models = ["${side}"]\n${await trusting(harness, repo)}`;
  const { colibri, model } = await startWith(harness, [DONE], { name, api, rest });
  expect(await colibri.finished(colibri.intake({ title: PROMPT, repo }))).toMatchObject({ status: "done" });

  const expected = linesOf(alone.requests[0], paths);
  expect(expected.join()).toMatch(/TOP_RULE.*HOOK_RULE|HOOK_RULE.*TOP_RULE/);
  expect(linesOf(model.requests[0], [/\/workspace\b|\/sandbox\/scratch\/codex-\w+/g])).toEqual(expected);
});
