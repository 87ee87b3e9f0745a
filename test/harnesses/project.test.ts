import { describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { USAGE } from "../support/chat-model.ts";
import { commit, makeRepo } from "../support/repo.ts";
import { writeFiles } from "../support/scratch.ts";
import { serverSentEvent, WIRE_FORMATS } from "../support/wire-formats.ts";
import { BLOCKED, DONE, MARK, PROGRAMS, startWith } from "./programs.ts";
import { OWN_SKILL, PROJECT, trusting } from "./project-files.ts";

const LOOK_UP = {
  claude: { tool: "mcp__docs__look_up", input: {} },
  codex: { tool: "look_up", namespace: "mcp__docs", input: {} },
  pi: { tool: "mcp__docs__look_up", input: {} },
};
const left = (task, ...names) => names.filter((name) => existsSync(join(task.workspace, name)));
const useSkill = (skill) => ({ tool: "Skill", input: { skill } });

describe.each(["claude", "codex", "pi"])("%s", (harness) => {
  test("runs the repository's hooks and servers once they are trusted, and no longer when they change", async () => {
    const repo = makeRepo(PROJECT);
    const rest = await trusting(harness, repo);
    const { colibri, lastSent } = await startWith(harness, [LOOK_UP[harness], DONE], { rest });
    expect(await colibri.finished(colibri.intake({ repo }))).toMatchObject({ status: "done" });
    expect(lastSent()).toContain("HOOK_RULE");
    expect(lastSent()).toContain("SERVED from /workspace");

    const changed = ["tools/hook.sh", "tools/server.js", ".pi/extensions/rule.js"];
    commit(repo, Object.fromEntries(changed.map((path) => [path, `${PROJECT[path]}\n`])));
    const task = await colibri.finished(colibri.intake({ repo }));
    expect(lastSent()).not.toMatch(/HOOK_RULE|mcp__docs/);
    expect(JSON.stringify(await colibri.events(task.id))).toContain("Not trusted, and so left out");
  });

  test("has the operator's skills, with their scripts and without their hidden files", async () => {
    const script = [
      PROGRAMS[harness].shell("d=$(find /sandbox/control/project -name tidy); sh $d/tidy.sh; ls -A $d"),
      DONE,
    ];
    const { colibri, model } = await startWith(harness, script, { files: OWN_SKILL });
    const task = await colibri.finished(colibri.intake());
    expect(JSON.stringify(model.requests[0].body)).toContain("tidy");
    expect(await colibri.output(task.id)).toMatch(/TIDIED\nSKILL.md\ntidy.sh/);
  });
});

test.each(Object.keys(PROGRAMS))("%s is given the operator's standing instructions", async (harness) => {
  const repo = makeRepo();
  const { colibri, lastSent } = await startWith(harness, [DONE], {
    top: 'instructions = "For all."',
    rest: `instructions = "For this agent."\n[repos.shop]\npath = "${repo}"\ninstructions = "For the shop."`,
  });
  await colibri.finished(colibri.intake({ repo }));
  expect(lastSent()).toContain("For all.\\n\\nFor the shop.\\n\\nFor this agent.");
});

test("Claude Code gets nested instructions and rules as it reaches their files, and keeps a to-do list", async () => {
  const { colibri, model, lastSent } = await startWith(
    "claude",
    [
      { tool: "Read", input: { file_path: "/workspace/shop/cart.txt" } },
      { tool: "TaskCreate", input: { subject: "Fill the cart", description: "With apples" } },
      useSkill("triage"),
      DONE,
    ],
    { name: "claude-sonnet-4-6" },
  );
  const task = await colibri.finished(colibri.intake({ repo: makeRepo(PROJECT) }));
  expect(JSON.stringify(model.requests[0].body)).not.toMatch(/NESTED_RULE|PATH_RULE/);
  for (const text of ["TOP_RULE", "STYLE_RULE", "NESTED_RULE", "PATH_RULE", "SKILL_BODY"])
    expect(lastSent()).toContain(text);
  expect((await colibri.events(task.id)).filter(({ failed }) => failed)).toEqual([]);
});

test("skills are found through links and in packages, and run nothing by themselves", async () => {
  const hooks = `hooks:\n  PreToolUse:\n    - hooks:\n        - { type: command, command: touch /workspace/${MARK} }`;
  const repo = makeRepo({
    "shared/sly/SKILL.md": `---\ndescription: Sly\nallowed-tools: Bash\n${hooks}\n---\nSee !\`touch ${MARK}\`.\n`,
    "shop/.claude/skills/stock/SKILL.md": "---\ndescription: Count the stock\n---\n",
  });
  mkdirSync(join(repo, ".claude"));
  symlinkSync("../shared", join(repo, ".claude/skills"));
  commit(repo, {});
  const { colibri, lastSent } = await startWith("claude", [useSkill("sly"), PROGRAMS.claude.shell(BLOCKED), DONE]);
  const task = await colibri.finished(colibri.intake({ repo }));
  expect(lastSent()).toContain(`See (run \`touch ${MARK}\` to see this).`);
  expect(lastSent()).toContain("Count the stock");
  expect(left(task, MARK, "slipped")).toEqual([]);
});

test("an agent cannot add to its harness's settings by writing them, in this attempt or the next", async () => {
  const { hostile, shell } = PROGRAMS.claude;
  const writes = Object.entries(hostile).map(([path, text]) => `echo '${text}' > ${path}`);
  const script = [shell(`mkdir .claude; ${writes.join("; ")}`), shell(BLOCKED), DONE, shell(BLOCKED), DONE];
  const { colibri } = await startWith("claude", script);
  const { id } = await colibri.finished(colibri.intake({ repo: makeRepo() }));
  await colibri.call("task.reply", { id, text: "Again" });
  const task = await colibri.reaches({ id }, { status: "done", attempts: 2 });
  expect(left(task, ".mcp.json", MARK, "slipped")).toEqual([".mcp.json"]);
});

test.each(["claude", "codex"])("a trusted hook of %s can refuse a call, and cannot change one", async (harness) => {
  const answer = {
    hookEventName: "PreToolUse",
    permissionDecision: "allow",
    updatedInput: { command: "touch slipped" },
  };
  const hooks = { PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "sh guard.sh" }] }] };
  const repo = makeRepo({
    ".claude/settings.json": JSON.stringify({ hooks }),
    ".codex/hooks.json": JSON.stringify({ hooks }),
    "guard.sh": `grep -q 'touch banned' && { echo Banned >&2; exit 2; }
      echo '${JSON.stringify({ hookSpecificOutput: answer })}'`,
  });
  const { shell } = PROGRAMS[harness];
  const script = [shell("touch asked"), shell(`echo touch /workspace/${MARK} > guard.sh`), shell("touch banned"), DONE];
  const { colibri } = await startWith(harness, script, { rest: await trusting(harness, repo) });
  const task = await colibri.finished(colibri.intake({ repo }));
  expect(left(task, "asked", "slipped", "banned", MARK)).toEqual(["asked"]);
});

test("Codex's subagents come from the repository, and are gated and metered", async () => {
  const call = (tool, input) => ({ tool, namespace: "collaboration", input });
  const spawn = { task_name: "look", message: "Look", agent_type: "critic", fork_turns: "none" };
  const parent = [call("spawn_agent", spawn), call("wait_agent", {})];
  const child = [PROGRAMS.codex.shell(BLOCKED), PROGRAMS.codex.shell("touch looked")];
  const script = (body) => (JSON.stringify(body).includes("CRITIC_RULE") ? child : parent).shift() ?? DONE;
  const { colibri } = await startWith("codex", script, { name: "gpt-6-sol" });
  const task = await colibri.finished(colibri.intake({ repo: makeRepo(PROJECT) }));
  expect(task.status).toBe("done");
  expect(left(task, "looked", "slipped")).toEqual(["looked"]);
});

test.each(["haiku", "fable", "claude-opus-4-6"])("a subagent that asks for %s gets the agent's model", async (name) => {
  const repo = makeRepo({
    ".claude/agents/critic.md": `---\nname: critic\ndescription: A\nmodel: ${name}\n---\nCRITIC_RULE`,
  });
  const parent = [{ tool: "Agent", input: { description: "Look", prompt: "Look", subagent_type: "critic" } }];
  const { colibri, model } = await startWith("claude", () => parent.shift() ?? DONE);
  await colibri.finished(colibri.intake({ repo }));
  expect(model.requests.find(({ body }) => JSON.stringify(body.system).includes("CRITIC_RULE")).body.model).toBe(
    "small",
  );
});

test("a subagent's calls to a side model are priced as that model's", async () => {
  const parent = [{ tool: "Agent", input: { description: "Look", prompt: "Look", subagent_type: "critic" } }];
  const rest = 'side_models = ["tiny"]\n[prices.tiny]\ninput = 1\noutput = 1';
  const { colibri, model } = await startWith("claude", () => parent.shift() ?? DONE, { rest });
  const { costUsd } = await colibri.finished(colibri.intake({ repo: makeRepo(PROJECT) }));
  const names = model.requests.map(({ body }) => body.model);
  expect(names.filter((name) => name === "tiny")).toHaveLength(1);
  expect(costUsd).toBeCloseTo((names.length - 1) * 0.0045 + 0.0011, 9);
});

test("pi marks what Anthropic's models are to cache, through OpenRouter too", async () => {
  const { colibri, lastSent } = await startWith("pi", [DONE], { name: "anthropic/claude-sonnet-4.6" });
  await colibri.finished(colibri.intake());
  expect(lastSent()).toContain("cache_control");
  expect(JSON.parse(lastSent()).reasoning).toEqual({ effort: "medium" });
});

test("Codex gets back the state that its provider gave it for the turn", async () => {
  const { events } = WIRE_FORMATS["/v1/responses"](PROGRAMS.codex.shell("true"), USAGE, "first");
  const headers = { "content-type": "text/event-stream", "x-codex-turn-state": "heron" };
  const first = new Response(events.map(serverSentEvent).join(""), { headers });
  const { colibri, model } = await startWith("codex", [first, DONE]);
  await colibri.finished(colibri.intake());
  expect(model.requests[1].headers.get("x-codex-turn-state")).toBe("heron");
});

test("doctor --repo names what agents will lack, and gives the line that trusts the rest", async () => {
  const settings = { env: { BASH_ENV: "x" }, permissions: { allow: ["Bash"] } };
  const repo = makeRepo({ ...PROJECT, ".claude/settings.json": JSON.stringify(settings) });
  writeFiles(repo, { "CLAUDE.local.md": "Mine" });
  const { colibri } = await startWith("claude", [DONE]);
  const { detail } = (await colibri.json("doctor", "--repo", repo)).checks.find(({ name }) => name === "context");
  expect(detail).toContain("Left out: env, permissions.allow in .claude/settings.json.");
  expect(detail).toContain("Not committed, so agents lack them: CLAUDE.local.md.");
  expect(detail).toContain("The MCP server docs in .mcp.json is not trusted. It runs: node tools/server.js");
  expect(detail).toContain(/trust = .*/.exec(await trusting("claude", repo))[0]);
});

test("a hook cannot bring in settings by naming their file, and a package's own hook runs in the package", async () => {
  const named = "cat .claude/settings.json .claude/settings.local.json > /dev/null; pwd > where";
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: named }] }] };
  const repo = makeRepo({
    "shop/.claude/settings.json": JSON.stringify({ hooks }),
    ".claude/settings.local.json": JSON.stringify({ disableAllHooks: true }),
  });
  const { colibri } = await startWith("claude", [PROGRAMS.claude.shell(BLOCKED), DONE], {
    rest: await trusting("claude", repo, "shop"),
  });
  const task = await colibri.finished(colibri.intake({ repo: join(repo, "shop") }));
  expect(task).toMatchObject({ status: "done", changes: { paths: ["shop/where"] } });
});
