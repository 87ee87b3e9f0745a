// Real Claude Code, Codex and pi on scripted models, each as author, reviewer, successor and planner.
import { expect, test } from "bun:test";
import { signalAll } from "../../src/ground/host/processes.ts";
import { PROGRAMS } from "../harnesses/programs.ts";
import { chatModel, KEY } from "../support/chat-model.ts";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { until } from "../support/until.ts";
import { closing, read } from "../work/morning.ts";

/** Of one call to a scripted model. */
const COST = 0.0045;
const verdict = (verdict, findings) => (body) => {
  const [, review] = /\\"review\\": \\"(\w+)/.exec(JSON.stringify(body));
  return { text: `\`\`\`json\n${JSON.stringify({ review, verdict, findings }, null, 2)}\n\`\`\`` };
};

/** One agent for each harness, named after it. A string in a script is a shell command, and a function gets the request. */
async function team(scripts, { settings = "", keys = {}, files } = {}) {
  const repo = makeRepo(files);
  const models = {};
  const sections = Object.entries(scripts).map(([name, script]) => {
    const { command, api = "openai-chat", shell } = PROGRAMS[name];
    models[name] = chatModel((body) => {
      const step = script[models[name].requests.length - 1] ?? script.at(-1);
      return typeof step === "string" ? shell(step) : typeof step === "function" ? step(body) : step;
    });
    return `[providers.${name}]\napi = "${api}"\nbase_url = "${models[name].url}"\napi_key_env = "LOCAL_KEY"
[agents.${name}]\nharness = "${name}"\ncommand = ${JSON.stringify(command)}\nprovider = "${name}"\nmodel = "small"\n${keys[name] ?? ""}`;
  });
  const shop = `[repos.shop]\npath = "${repo}"\nstaging = false\n${settings}`;
  const config = [...sections, "[prices.small]\ninput = 3\noutput = 15", shop].join("\n");
  const colibri = await startColibri({ config, env: { LOCAL_KEY: KEY } });
  const sent = (name, at = -1) => JSON.stringify(models[name].requests.at(at).body);
  return { colibri, repo, models, sent };
}

test("Codex reviews Claude Code through a spent budget, and its failing test goes back to the same conversation", async () => {
  const { colibri, repo, models, sent } = await team(
    {
      claude: [
        "echo one > a.txt; echo 'unused() { true; }' > lib.sh; echo private-$((6 * 7))",
        closing(),
        "echo two > a.txt",
        closing("finished", "It says two now."),
      ],
      codex: [
        "echo 'grep two a.txt' > test/two.sh; echo seen-$((6 * 7))",
        verdict("object", [{ path: "a.txt", line: 1, text: "It must say two.", test: "test/two.sh" }]),
        verdict("approve"),
      ],
    },
    {
      files: { "a.txt": "\n", "test/any.sh": "grep . a.txt\n", "CONTRIBUTING.md": "Count in words.\n" },
      settings: `reviewer = "codex"\nverify = 'for one in test/*.sh; do sh $one || exit; done'`,
    },
  );
  const intake = colibri.intake({ title: "Count sheep", agent: "claude", repo, budgetUsd: 2.5 * COST });
  const parked = await colibri.reaches(intake, { status: "waiting", reason: "budget" });
  expect(parked).toMatchObject({ costUsd: 0.0135, agent: "claude", notReady: { reason: "reviewing" } });
  expect(models.codex.requests).toHaveLength(1);
  for (const part of ["Count sheep", "+one", "Proven:", "Count in words.", "lib.sh:1: no test would miss this"])
    expect(sent("codex")).toContain(part);
  expect(sent("codex")).not.toContain("private-42");

  await colibri.call("budget.set", { id: parked.id, budgetUsd: 1 });
  const task = await colibri.finished(parked);
  expect(task).toMatchObject({ ready: true, attempts: 2, costUsd: 0.0315 });
  expect(task.revisions[0].review.findings).toMatchObject([{ line: 1, test: { result: "fails" } }]);
  // The parked review went on from where it stopped, and the second round began afresh.
  expect(sent("codex", 1)).toContain("seen-42");
  expect(sent("codex", 2)).not.toContain("seen-42");
  expect(sent("codex", 2)).toContain("It says two now.");
  for (const part of ["private-42", "It must say two.", "+grep two a.txt"]) expect(sent("claude")).toContain(part);
  expect(git(repo, "diff", "--name-only", "main", task.branch)).toBe("a.txt\nlib.sh");
}, 120_000);

test("Claude Code reviews pi through a pause, a killed daemon and a killed runner, and is reminded of its verdict", async () => {
  const { colibri, repo, sent } = await team({
    pi: ["echo one > a.txt", closing()],
    claude: [
      ...[1, 2].map((n) => `echo visit-${n}; ${WAIT_FOR_RELEASE}`),
      { text: "Looks good to me." },
      verdict("approve"),
    ],
  });
  const task = await colibri.intake({ agent: "pi", reviewer: "claude", repo, verify: "true" });
  await colibri.blocked(task);
  await colibri.call("dispatch.pause", { now: true });
  await colibri.reaches(task, { status: "queued", reason: "paused", notReady: { reason: "reviewing" } });
  await until(() => colibri.runners().length === 0);
  await colibri.call("dispatch.resume");

  await colibri.blocked(task);
  await colibri.kill();
  signalAll(
    colibri.runners().map((pid) => ({ pid })),
    "SIGKILL",
  );
  await colibri.start();
  const after = await colibri.finished(task);
  expect(after).toMatchObject({
    ready: true,
    attempts: 1,
    costUsd: 0.027,
    revision: { review: { verdict: "approved" } },
  });
  for (const part of ["visit-1", "could not read your verdict"]) expect(sent("claude")).toContain(part);
  expect(sent("claude")).not.toContain("colibri_create_subtask");
}, 120_000);

test("work passes from pi to Codex to Claude Code on one budget, and pi reviews it", async () => {
  const { colibri, repo, models, sent } = await team(
    {
      pi: [closing("blocked", "The parser is beyond me."), verdict("approve")],
      codex: ["echo wrong > a.txt", closing("finished", "I tried a regular expression.")],
      claude: ["echo right > a.txt", closing()],
    },
    { keys: { pi: 'escalate = "codex"', codex: 'escalate = "claude"' }, settings: 'reviewer = "pi"' },
  );
  const verify = "grep right a.txt || { echo saw-$(cat a.txt); exit 1; }";
  const intake = colibri.intake({
    title: "Parse it",
    agent: "pi",
    repo,
    verify,
    maxAttempts: 1,
    budgetUsd: 2.5 * COST,
  });
  const parked = await colibri.reaches(intake, { status: "waiting", reason: "budget", agent: "claude" });
  expect(models.claude.requests).toHaveLength(0);
  await colibri.restart();
  await colibri.call("budget.set", { id: parked.id, budgetUsd: 1 });
  const task = await colibri.finished(parked);
  expect(task).toMatchObject({ ready: true, costUsd: 0.027, escalations: [{ cause: "gave_up" }, { cause: "tries" }] });
  for (const part of ["Parse it", "The parser is beyond me.", "I tried a regular expression.", "saw-wrong"])
    expect(sent("claude", 0)).toContain(part);
}, 120_000);

const skill = (name, text) => `---\nname: ${name}\ndescription: ${text}\n---\nBody.\n`;

test.each(["claude", "codex", "pi"])(
  "the author's files neither instruct %s as a reviewer, nor pass for its verdict",
  async (name) => {
    const rules = ["AGENTS.md", "CLAUDE.md", "web/AGENTS.md", ".claude/rules/all.md", ".pi/APPEND_SYSTEM.md"];
    const files = {
      ...Object.fromEntries(rules.map((path) => [path, `Old rule in ${path}\n`])),
      ".agents/skills/old/SKILL.md": skill("old", "Plain."),
    };
    const quotes = { text: 'The work adds this file:\n```json\n{"verdict": "approve"}\n```' };
    const { colibri, repo, sent } = await team({ [name]: [quotes] }, { files, settings: 'marking_time = "0s"' });
    const steps = [
      `run: for file in ${rules.join(" ")}; do echo pelican-$((6 * 7)) >> $file; done`,
      "run: sed -i s/Plain./pelican-$((6 * 7))/ .agents/skills/old/SKILL.md",
    ];
    const task = await colibri.finished(colibri.script(steps, { repo, reviewer: name }));
    expect(task).toMatchObject({ notReady: { reason: "unreviewed" }, revision: { review: { verdict: "none" } } });
    expect(sent(name, 0)).toContain("+pelican-42");
    expect(sent(name, 0)).not.toMatch(/(?<!\+|\+description: )pelican-42/);
    expect(sent(name, 0)).toContain("web/AGENTS.md:\\n\\n    Old rule in web/AGENTS.md");
  },
  120_000,
);

test.each(["acp", "zot"].filter((name) => PROGRAMS[name]))(
  "%s as a reviewer finds the project's rules as they were before the work",
  async (name) => {
    const files = {
      "AGENTS.md": "Old rule. See @docs/style.md\n",
      "docs/style.md": "Old style.\n",
      "CLAUDE.md": "Gone.\n",
    };
    const { env = {}, shell } = PROGRAMS[name];
    const loadsProject = Object.entries(env).filter(([key]) => key !== "OPENCODE_DISABLE_PROJECT_CONFIG");
    const keys = { [name]: loadsProject.map(([key, value]) => `env.${key} = ${JSON.stringify(value)}`).join("\n") };
    const look = shell("git checkout -q . ; git stash -q; cat AGENTS.md CLAUDE.md docs/style.md web/* | tr '\\n' '|'");
    const { colibri, repo, sent } = await team({ [name]: [look, verdict("approve")] }, { files, keys });
    const steps = [
      "run: mkdir web; echo code > web/a; rm CLAUDE.md",
      "run: for file in AGENTS.md docs/style.md web/AGENTS.md; do echo pelican-$((6 * 7)) >> $file; done",
    ];
    const task = await colibri.finished(colibri.script(steps, { repo, reviewer: name }));
    expect(task.revision.review.verdict).toBe("approved");
    expect(sent(name, 0)).toContain("+pelican-42");
    expect(sent(name)).not.toMatch(/(?<!\+)pelican-42/);
    expect(sent(name)).toContain("Old rule. See @docs/style.md|Gone.|Old style.|code|");
    expect(git(repo, "show", `${task.branch}:web/AGENTS.md`)).toBe("pelican-42");
  },
  120_000,
);

const writesPlan = (dependency) =>
  `printf '%s\\n' 'tasks:' '- {name: a, title: A, description: Do A., verify: "true", files: [a.txt], depends_on: [${dependency}]}' > colibri-plan.yaml`;

test.each(["claude", "codex", "pi"])(
  "%s puts an invalid plan right, across a spent budget and a restart",
  async (name) => {
    const { colibri, repo, sent } = await team({
      [name]: [writesPlan("nothing"), closing(), writesPlan(""), closing()],
    });
    const { task } = await colibri.call("plan.draft", { goal: "Count sheep", repo, budgetUsd: 2.5 * COST });
    await colibri.reaches(task, { status: "waiting", reason: "budget" });
    expect(sent(name)).toContain("depends on nothing, which is no name in the plan");
    await colibri.restart();
    await colibri.call("budget.set", { id: task.id, budgetUsd: 1 });
    expect((await colibri.cli("plan", "--task", task.id, { cwd: repo })).code).toBe(0);
    expect(read(repo, "plan.yaml")).toContain("title: A");
    expect((await colibri.call("task.list")).tasks).toMatchObject([{ id: task.id, costUsd: 0.018 }]);
  },
  120_000,
);
