// What the meter adds to a model call, and how `cost` and `status` bear a large ledger.
// Usage: scripts/bun bench/cost.ts
import { Database } from "bun:sqlite";
import { dayOf } from "../src/subjects/cost/days.ts";
import { chatModel, withAgent } from "../test/support/chat-model.ts";
import { COLIBRI, type Colibri, startColibri } from "../test/support/colibri.ts";
import { until } from "../test/support/until.ts";
import { bench, inTurns, report, timed, wholeProcess } from "./support/measure.ts";

const DAYS = 30;

function find(colibri: Colibri, pattern: string): string {
  return [...new Bun.Glob(pattern).scanSync({ cwd: colibri.home, absolute: true, onlyFiles: false })][0] ?? "";
}

async function measureAttempt(): Promise<void> {
  const model = chatModel([{ text: "Hello." }]);
  const colibri = await startColibri(withAgent(model, "test"));
  const task = await colibri.script(["run: echo $OPENAI_API_KEY", "sleep: 600"], { agent: "coder" });
  const key = await until(async () => (await colibri.output(task.id)).trim());
  const messages = [{ role: "user", content: "word ".repeat(20_000) }];
  const init = {
    method: "POST",
    headers: { authorization: `Bearer ${key}` },
    body: JSON.stringify({ model: "small", stream: true, messages }),
  };
  const call = (url: string, unix?: string) => async (): Promise<number> => {
    const ms = await timed(async () => (await fetch(`${url}/chat/completions`, { ...init, unix })).text());
    // An agent runs a tool between calls, which leaves time for the last one to be booked.
    await Bun.sleep(20);
    return ms;
  };
  const { direct, metered } = await inTurns(200, {
    direct: call(model.url),
    metered: call("http://meter/v1", find(colibri, "tasks/*/*/sockets/meter.sock")),
  });
  report("Added by the meter to a streamed call of 100 kB", metered - direct, "ms");
}

/** A daemon whose totals are those of this many tasks, spread over a month. */
async function withSpend(tasks: number): Promise<Colibri> {
  const colibri = await startColibri({ config: "[budget]\nmonthly_usd = 100" });
  await colibri.kill("SIGTERM");
  using database = new Database(find(colibri, "ledger/colibri.sqlite"));
  const insert = database.prepare("INSERT INTO spend VALUES (?, ?, ?, 1, 900, 90, 0, 0, 0, ?, 0, 0, 0, 0)");
  const days = Array.from({ length: DAYS }, (_, ago) => dayOf(Date.now(), -ago));
  database.transaction(() => {
    for (const day of days) insert.run("total", "", day, 1e6);
    for (let no = 0; no < tasks; no++) {
      for (const kind of ["task", "task_day", "family"])
        insert.run(kind, `t${no}`, days[no % DAYS] ?? "", (no * 7919) % 1e6);
    }
  })();
  insert.finalize();
  return colibri.start();
}

await bench(async () => {
  await measureAttempt();
  const [small, large] = [await withSpend(1000), await withSpend(1_000_000)];
  for (const args of [["status"], ["cost"], ["cost", "--by", "task"]]) {
    const on = ({ env }: Colibri) => wholeProcess([COLIBRI, ...args], { env });
    const times = await inTurns(30, { small: on(small), large: on(large) });
    report(`colibri ${args.join(" ")}, spend of a thousand tasks`, times.small, "ms");
    report(`colibri ${args.join(" ")}, spend of a million tasks`, times.large, "ms");
  }
});
