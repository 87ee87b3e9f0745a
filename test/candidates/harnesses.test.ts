// Real Claude Code, Codex and pi as candidates for one task, each on a scripted model of its own.
import { expect, test } from "bun:test";
import { signalAll } from "../../src/ground/host/processes.ts";
import { PROGRAMS } from "../harnesses/programs.ts";
import { chatModel, KEY } from "../support/chat-model.ts";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { until } from "../support/until.ts";
import { actionsOn, closing, read } from "../work/morning.ts";
import { agentChosen, BASE, candidate, HALF, RIGHT, TITLE, UNTESTED, VERIFY, writing } from "./shop.ts";

const CALL_USD = 0.0045;
const TOOLS = {
  pi: (tool) => ({ tool }),
  claude: (tool) => ({ tool: `mcp__colibri__${tool}` }),
  codex: (tool) => ({ tool, namespace: "mcp__colibri" }),
};
const use = (harness, name, input) => ({ ...TOOLS[harness](`colibri_${name}`), input });
const fixes = (harness, files) => PROGRAMS[harness].shell(writing(files));

/** `scripts` are by harness, which is also the agent's name. */
async function mixed(scripts, { top = "", settings = "" } = {}) {
  const repo = makeRepo(BASE);
  const models = Object.fromEntries(Object.entries(scripts).map(([harness, script]) => [harness, chatModel(script)]));
  const sections = Object.entries(models).map(([harness, { url }]) => {
    const { api = "openai-chat", command } = PROGRAMS[harness];
    return `[providers.${harness}]\napi = "${api}"\nbase_url = "${url}"\napi_key_env = "LOCAL_KEY"
[agents.${harness}]\nharness = "${harness}"\ncommand = ${JSON.stringify(command)}\nprovider = "${harness}"\nmodel = "small"`;
  });
  const config = (more = "") => `${top}\n${sections.join("\n")}\n[prices.small]\ninput = 3\noutput = 15
[repos.shop]\npath = "${repo}"\nverify = "${VERIFY}"\nmarking_time = "0s"\nstaging = false\n${settings}\n${more}`;
  const colibri = await startColibri({ config: config(), env: { LOCAL_KEY: KEY } });
  return {
    ...{ repo, models, config, ...actionsOn(colibri, repo) },
    submit: (params) => colibri.intake({ title: TITLE, repo, candidates: Object.keys(scripts), ...params }),
    sent: (harness) => JSON.stringify(models[harness].requests.at(-1).body),
    spent: async () => (await colibri.call("cost.report", {})).total.costUsd,
    calls: () => Object.values(models).reduce((sum, { requests }) => sum + requests.length, 0),
  };
}

test("a kill loses no candidate, a question shows on the task, and the chosen conversation goes on", async () => {
  const { colibri, repo, submit, sent, spent, reply, land } = await mixed({
    claude: [
      fixes("claude", RIGHT),
      PROGRAMS.claude.shell(WAIT_FOR_RELEASE),
      closing("finished", "Herons clamp."),
      closing(),
    ],
    codex: [fixes("codex", HALF), closing()],
    pi: [
      use("pi", "ask_operator", { question: "Inclusive bounds?" }),
      closing("blocked"),
      fixes("pi", UNTESTED),
      closing(),
    ],
  });
  const task = await colibri.reaches(submit(), { status: "waiting", reason: "question" });
  const [claude, codex, pi] = task.candidates;
  expect(task.detail).toBe(`Candidate ${pi.id} (pi): Inclusive bounds?`);
  await Promise.all([colibri.blocked(claude), colibri.finished(codex)]);
  await colibri.kill();
  signalAll(
    colibri.runners().map((pid) => ({ pid })),
    "SIGKILL",
  );
  await colibri.start();
  await colibri.finished(claude);
  expect((await colibri.call("report.get", {})).needsYou).toMatchObject([
    { task: { id: task.id, reason: "question" }, next: `colibri reply ${task.id} "..."` },
  ]);

  await colibri.call("task.reply", { id: pi.id, text: "Yes." });
  const done = await colibri.finished(task);
  expect(done).toMatchObject({ status: "done", ready: true, choice: { candidate: claude.id, decidedBy: "tests" } });
  expect(done.costUsd).toBeCloseTo(await spent(), 9);

  await reply(task, "Say it shorter.");
  expect(sent("claude")).toMatch(/Herons clamp.*Say it shorter/);
  expect(sent("claude")).not.toContain("taking this task over");
  await land(task.id);
  expect(read(repo, "lib.js")).toBe(RIGHT["lib.js"]);
  const { agents } = await colibri.call("scoreboard.get", {});
  expect(agents[0]).toMatchObject({ agent: "claude", landed: 1, costPerLandedUsd: 4 * CALL_USD });
  expect(agents.reduce((sum, { costUsd }) => sum + costUsd, 0)).toBeCloseTo(await spent(), 9);
}, 120_000);

test("all spend from one budget, keep their notes to themselves, and go on when it is raised", async () => {
  const recall = (harness) => use(harness, "recall", { query: "clamp" });
  const { colibri, submit, sent, calls, reply } = await mixed(
    {
      codex: [
        use("codex", "remember", { text: "Clamp it with a pelican" }),
        fixes("codex", RIGHT),
        closing("finished", "Egrets clamp."),
        closing(),
      ],
      pi: [recall("pi"), fixes("pi", HALF), closing()],
      claude: [recall("claude"), fixes("claude", UNTESTED), closing()],
    },
    { top: "max_running = 1" },
  );
  const task = await colibri.reaches(submit({ budgetUsd: CALL_USD }), { status: "waiting", reason: "budget" });
  await Promise.all(task.candidates.map((one) => colibri.reaches(one, { status: "waiting", reason: "budget" })));
  expect(calls()).toBe(1);
  expect((await colibri.call("report.get", {})).needsYou).toMatchObject([
    { next: `colibri set-budget ${task.id} --usd AMOUNT` },
  ]);

  await colibri.call("budget.set", { id: task.id, budgetUsd: 100 });
  expect(agentChosen(await colibri.finished(task))).toBe("codex");
  for (const harness of ["pi", "claude"]) expect(sent(harness)).not.toMatch(/pelican|Egrets/);
  const { results } = await colibri.call("memory.recall", { query: "pelican", scope: "repo:shop" });
  expect(results.map(({ text }) => text)).toEqual(["Clamp it with a pelican"]);
  await reply(task, "Say it shorter.");
  expect(sent("codex")).toMatch(/Egrets clamp.*Say it shorter/);
  expect(sent("codex")).not.toContain("taking this task over");
}, 120_000);

test("work that is fit to land waits for no spent budget, and for a question only a while", async () => {
  const asks = use("codex", "ask_operator", { question: "Which bounds?" });
  const { colibri, submit, sent, config, reply } = await mixed(
    {
      pi: (body) =>
        JSON.stringify(body).includes("base64") ? closing("finished", "Storks clamp.") : fixes("pi", RIGHT),
      codex: [asks, closing("blocked")],
    },
    { top: "max_running = 1" },
  );
  const poor = await colibri.finished(submit({ budgetUsd: 2 * CALL_USD }));
  expect(poor).toMatchObject({ status: "done", costUsd: 2 * CALL_USD, choice: { decidedBy: "alone" } });
  expect(poor.choice.why).toContain("(codex) had not finished (budget)");
  expect(candidate(poor, "codex").status).toBe("cancelled");

  const task = await colibri.reaches(submit(), { reason: "question" });
  await until(async () => candidate(await colibri.task(task.id), "pi").status === "done");
  expect((await colibri.task(task.id)).choice).toBeUndefined();
  await colibri.configure(config('candidate_wait = "1s"'));
  expect((await colibri.finished(task)).choice.why).toContain("(codex) had not finished (question)");
  await reply(task, "Say it shorter.");
  expect(sent("pi")).toMatch(/Storks clamp.*Say it shorter/);
  expect(sent("pi")).not.toContain("taking this task over");
}, 120_000);
