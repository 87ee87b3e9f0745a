import { Database } from "bun:sqlite";
import { join } from "node:path";
import { answerNext } from "../../../test/gate/support.ts";
import { until } from "../../../test/support/until.ts";
import { inFlight } from "../../support/measure.ts";
import type { Installation } from "./installation.ts";

const TOPICS = ["checkout", "login", "invoice", "search", "upload", "cache", "report", "export"];
const USUAL_TASKS = 14;
const TURNS = 8;

/** Something that the gate wants approved. */
export const outsideWrite = (name: string | number): string => `touch /srv/bench/${name}`;

function job(n: number, ...more: string[]): object {
  const topic = TOPICS[n % TOPICS.length];
  const turn = (step: number): string[] => ["model: What next?", `run: seq -f '${topic} line %g' ${5 * step}`];
  const steps = [
    ...Array.from({ length: TURNS }, (_, step) => turn(step)).flat(),
    `write: ${topic}-module${n}.ts export const total = ${n};`,
    ...more,
    `say: I changed the ${topic} total, and added a test.`,
  ];
  return { title: `Fix the ${topic} total in module${n}`, description: steps.join("\n"), agent: "coder", repo: "shop" };
}

export const ledgerOf = ({ home }: Installation["colibri"]): string => join(home, "ledger/colibri.sqlite");

/** The daemon gives each attempt that has not ended a runner, so copies of one would start thousands. */
export const isSettled = (database: Database): boolean =>
  !database
    .query("SELECT 1 FROM attempts WHERE ended_at IS NULL UNION ALL SELECT 1 FROM checks WHERE state != 'ended'")
    .get();

/** Staging and the marking of lines go on after a task is done. No method tells when the marking has ended. */
async function settle(colibri: Installation["colibri"]): Promise<void> {
  await colibri.call("staging.list", { wait: true });
  using database = new Database(ledgerOf(colibri), { readonly: true });
  await until(() => isSettled(database));
}

/** Has the daemon do some of everything, and gives the id of a task that left a checked branch. */
export async function playSample({ colibri }: Installation): Promise<string> {
  const done: string[] = [];
  await inFlight(2, USUAL_TASKS, async (n) => done.push((await colibri.finished(colibri.intake(job(n)))).id));
  const { landings } = await colibri.call("landing.start", { ids: done.slice(0, 3) });
  for (const { id } of landings) await colibri.call("landing.wait", { id });
  await colibri.call("task.reply", { id: done[3], text: "model: And the tax?\nrun: echo tax > tax.ts" });
  await colibri.finished({ id: done[3] });
  await colibri.finished(colibri.intake({ ...job(20), dependsOn: [done[4]], key: "github:shop#20" }));
  await colibri.finished(colibri.intake({ ...job(21), verify: "echo 1 test failed; false", maxAttempts: 1 }));
  const denied = await colibri.intake(job(22, `run: ${outsideWrite("denied")}`));
  await answerNext(colibri, "deny");
  await colibri.finished(denied);

  await colibri.call("schedule.create", { name: "nightly", cron: "0 3 1 1 *", task: job(23) });
  await colibri.finished((await colibri.call("schedule.run", { name: "nightly" })).task);
  await colibri.call("task.cancel", { id: (await colibri.intake({ capabilities: ["none"] })).id });
  const { task } = await colibri.call("task.create", { title: "Rotate the staging keys" });
  const { lease } = await colibri.call("task.claim", { worker: "ops" });
  await colibri.call("task.transition", { id: task.id, lease: lease.token, status: "done" });
  await settle(colibri);
  return done.at(-1) ?? "";
}
