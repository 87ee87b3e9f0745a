import { expect, test } from "bun:test";
import { Config } from "../../src/ground/config/schema.ts";
import { git } from "../support/repo.ts";
import { morning } from "../work/morning.ts";
import { inRound, objects, WRONG } from "./scripts.ts";

const agent = (name, next, rest = "") =>
  `[agents.${name}]\nharness = "test"\nenv.WHO = "${name}"\n${next ? `escalate = "${next}"` : ""}\n${rest}\n`;
const CHAIN = agent("cheap", "middling", 'capabilities = ["docs"]') + agent("middling", "strong") + agent("strong");
const SIGN = "run: echo $WHO > a.txt";
const chain = (options) => morning({ top: CHAIN, settings: 'marking_time = "0s"\nstaging = false', ...options });
const stepsOf = ({ escalations }) => escalations.map(({ from, to, cause }) => `${from} ${cause} ${to}`);

test("a task that runs out of tries goes down the chain, and each agent knows what was tried", async () => {
  const { colibri, repo, done, prompts } = await chain();
  const task = await done([SIGN, "end: finished I signed it."], {
    capabilities: ["docs"],
    maxAttempts: 1,
    verify: "grep strong a.txt || { echo signed by $(cat a.txt); exit 1; }",
    agent: "cheap",
  });
  expect(task).toMatchObject({ agent: "strong", ready: true, attempts: 3 });
  expect(stepsOf(task)).toEqual(["cheap tries middling", "middling tries strong"]);
  expect(git(repo, "show", `${task.branch}:a.txt`)).toBe("strong");
  const told = (await prompts(task)).at(-1);
  for (const part of ["Agent cheap ran out of tries", 'Revision 2 (finished): "I signed it."', "signed by middling"])
    expect(told).toContain(part);
  expect((await colibri.cli("report")).stdout).toContain("Agent middling ran out of tries, so strong took over.");
});

test("an agent that gives up or fails passes the task on, and the last leaves it to the operator", async () => {
  const { colibri, start } = await chain();
  const from = (steps, params) => colibri.finished(start(steps, { agent: "middling", ...params }));
  const [blocked, loose, crashed, command] = await Promise.all([
    from(["end: blocked I cannot."]),
    from(["end: partial Half."], { repo: undefined, verify: undefined }),
    from(["fail: It crashed."]),
    from([], { command: ["false"] }),
  ]);
  expect(blocked).toMatchObject({ status: "done", notReady: { reason: "blocked" }, attempts: 2 });
  expect(blocked.escalations).toMatchObject([{ cause: "gave_up", to: "strong", detail: "blocked: I cannot." }]);
  expect(stepsOf(loose)).toEqual(["middling gave_up strong"]);
  expect(crashed).toMatchObject({ status: "failed", reason: "agent_error", agent: "strong", attempts: 2 });
  expect(command).toMatchObject({ status: "failed", attempts: 1 });
  expect(command.escalations).toBeUndefined();
});

test("work that stays below its grade is passed on, and a fault of the machine's is not", async () => {
  const { done, prompts } = await chain();
  const task = await done([SIGN], { agent: "middling", require: "proven" });
  expect(task).toMatchObject({ notReady: { reason: "unproven" }, attempts: 3 });
  expect(stepsOf(task)).toEqual(["middling grade strong"]);
  expect((await prompts(task)).at(-1)).toContain("nothing tests your change");

  const broken = await chain({ settings: 'setup = "exit 1"' });
  const failed = await broken.colibri.finished(broken.start([SIGN], { agent: "cheap" }));
  expect(failed).toMatchObject({ status: "failed", reason: "setup_failed", agent: "cheap" });
});

test("an author that cannot satisfy the reviewer is replaced, and the next has its own rounds", async () => {
  const { done, prompts } = await chain();
  const task = await done([SIGN, ...inRound(0, objects(WRONG))], { agent: "middling", reviewer: "cheap" });
  expect(stepsOf(task)).toEqual(["middling review strong"]);
  expect(task.revisions.map(({ review }) => review.round)).toEqual([1, 2, 1, 2]);
  expect(task).toMatchObject({ agent: "strong", notReady: { reason: "disputed" } });
  expect((await prompts(task)).find((text) => text.includes("did not satisfy"))).toContain("This should say two.");
});

test("a cycle, or a name that is no agent's, is refused in the config", () => {
  const faultsOf = (text) =>
    Config.safeParse(Bun.TOML.parse(text)).error?.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
  expect(faultsOf(CHAIN)).toBeUndefined();
  expect(faultsOf(agent("a", "a"))).toEqual([expect.stringMatching(/^agents.a.escalate: .* cycle: a > a$/)]);
  expect(faultsOf(agent("a", "b") + agent("b", "c") + agent("c", "b"))).toEqual([
    expect.stringContaining("b > c > b"),
    expect.stringContaining("c > b > c"),
  ]);
  expect(faultsOf(agent("a", "constructor"))).toEqual(["agents.a.escalate: expected the name of another agent"]);
  expect(faultsOf('[repos.shop]\npath = "/shop"\nreviewer = "b"')).toEqual([
    "repos.shop.reviewer: expected a name under [agents]",
  ]);
});
