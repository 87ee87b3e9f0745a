// This build against another, side by side, on the paths that are paid for most often.
// Usage: scripts/bun bench/releases.ts OTHER/dist/colibri
import { join, resolve } from "node:path";
import { dialSocket } from "../src/ground/client/bun-socket.ts";
import { Client } from "../src/ground/client/client.ts";
import { chatModel, withAgent } from "../test/support/chat-model.ts";
import { COLIBRI, type Colibri, startColibri } from "../test/support/colibri.ts";
import { makeRepo } from "../test/support/repo.ts";
import { until } from "../test/support/until.ts";
import { comeToRest, heapOf, use } from "./support/idle.ts";
import { bench, inFlight, inTurns, pssOf, report, timed, wholeProcess } from "./support/measure.ts";
import { untilRunning } from "./support/starting.ts";

const OTHER = resolve(process.argv[2] ?? "");

type Measure = (colibri: Colibri) => Promise<number>;

function reportPair(what: string, { now, other }: { now: number; other: number }, unit: string): void {
  report(what, now, `${unit}, against ${Number(other.toPrecision(3))} (× ${(now / other).toFixed(2)})`);
}

const command =
  (...args: string[]): Measure =>
  ({ program, env }) =>
    wholeProcess([program, ...args], { env })();

/** From intake until the task is done. What follows that, such as staging, ends before the next is timed. */
const toCheckedBranch =
  (repo: string): Measure =>
  async (colibri) => {
    const job = { repo, verify: "test -e a" };
    const ms = await timed(() => colibri.finished(colibri.script(["run: echo $$ $(date +%N) > a"], job)));
    const { tasks } = await colibri.call("task.list", { limit: 1 });
    if (colibri.program === COLIBRI) await colibri.call("task.reject", { id: tasks[0].id });
    await until(() => colibri.runners().length === 0);
    return ms;
  };

const boardTasks: Measure = (colibri) =>
  timed(() =>
    inFlight(64, 2000, async () => {
      await colibri.call("task.create", { title: "A task" });
      const { task, lease } = await colibri.call("task.claim", { worker: "bench" });
      await colibri.call("task.transition", { id: task.id, lease: lease.token, status: "done" });
    }),
  );

const restart: Measure = async (colibri) => {
  await colibri.kill("SIGTERM");
  return timed(() => colibri.start());
};

/** The socket of a running attempt, through which its agent asks the gate. */
async function agentSocket(colibri: Colibri): Promise<string> {
  const { id } = await colibri.reaches(colibri.script(["sleep: 600"]), { status: "started" });
  const cwd = join(colibri.home, "tasks", id);
  return [...new Bun.Glob("*/sockets/agent.sock").scanSync({ cwd, absolute: true, onlyFiles: false })][0] ?? "";
}

await bench(async () => {
  const setUp = withAgent(chatModel([{ text: "Hello" }]), "test");
  const [now, other] = [await startColibri(setUp), await startColibri({ ...setUp, program: OTHER })];
  const compare = async (what: string, rounds: number, measure: Measure): Promise<void> =>
    reportPair(what, await inTurns(rounds, { now: () => measure(now), other: () => measure(other) }), "ms");

  for (const colibri of [now, other]) await use(colibri);
  await comeToRest(now);
  const [ours, theirs] = [now.daemon.pid, other.daemon.pid];
  reportPair("Idle memory (PSS), after 100 tasks", { now: pssOf([ours]), other: pssOf([theirs]) }, "MiB");
  reportPair("The part of that which is no file's pages", { now: heapOf(ours), other: heapOf(theirs) }, "MiB");

  for (const name of ["status", "list-tasks", "report", "cost"]) await compare(`colibri ${name}`, 60, command(name));
  await compare("The daemon, until it answers", 15, restart);
  await compare("Intake to a running command", 30, (colibri) => untilRunning(colibri));
  await compare("Intake to a checked branch", 20, toCheckedBranch(makeRepo()));
  await compare("2,000 board tasks, 64 in flight", 9, boardTasks);

  const sockets = new Map([now, other].map((colibri) => [colibri, agentSocket(colibri)]));
  let asked = 0;
  const input = (): { command: string } => ({ command: `cd src && grep -rn "name${++asked}" . | head -20` });
  await compare("1,000 recorded verdicts, one at a time", 9, async (colibri) => {
    const client = await Client.open(dialSocket((await sockets.get(colibri)) ?? ""));
    const ask = (): Promise<unknown> =>
      client.call("gate.ask", { callId: String(asked), tool: "bash", input: input() });
    return timed(() => inFlight(1, 1000, ask)).finally(() => client.close());
  });
  await compare("A verdict, as a whole hook process", 100, async (colibri) => {
    const stdin = JSON.stringify({
      cwd: "/workspace",
      tool_name: "Bash",
      tool_input: input(),
      tool_use_id: `${asked}`,
    });
    const env = { COLIBRI_DAEMON_SOCKET: await sockets.get(colibri) };
    return wholeProcess([colibri.program, "hook", "claude"], { env, stdin })();
  });
});
