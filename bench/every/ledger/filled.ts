import { Database } from "bun:sqlite";
import { inFlight } from "../../support/measure.ts";
import { playNode, untimedCall } from "../played-node.ts";
import { type Copy, DAY_MS, planCopies, renaming } from "./copies.ts";
import { copyFiles } from "./files.ts";
import { type Installation, install } from "./installation.ts";
import { copyRows, idsIn } from "./rows.ts";
import { isSettled, ledgerOf, outsideWrite, playSample } from "./sample.ts";

const BATCH = 1000;
/** How many tasks agents finish in a year. */
export const A_YEAR = 100_000;
/** What is yet to be done, for each task that has been. */
const OPEN_SHARE = { queued: 0.1, dependent: 0.02, parked: 0.002, schedules: 0.001 };

export interface Filled extends Installation {
  /** A task that an agent took to a checked branch. */
  id: string;
}

async function inBatches<Item>(items: Item[], send: (batch: Item[]) => Promise<unknown>): Promise<void> {
  for (let at = 0; at < items.length; at += BATCH) await send(items.slice(at, at + BATCH));
}

/** Each task leaves a record. The copies are spread over many modules, so that their records differ. */
async function copyRecords({ colibri }: Installation, ids: string[], copies: Copy[]): Promise<void> {
  const { records } = await colibri.call("memory.list");
  const texts = records.map(({ id, supersededBy, ...record }) => renaming(ids, JSON.stringify(record)));
  const copied = copies.slice(0, -1).flatMap((copy) =>
    texts.map((text) => {
      const record = JSON.parse(text(copy).replaceAll("module", `module${copy.index % 200}`));
      return { ...record, at: record.at - copy.ageMs };
    }),
  );
  await inBatches(copied, (records) => colibri.call("memory.import", { records }));
  await colibri.call("memory.settle");
}

async function addBoardTasks({ colibri }: Installation, count: number): Promise<void> {
  await inFlight(2, count / BATCH, async (batch) => {
    const titled = Array.from({ length: BATCH }, (_, n) => ({ title: `Check order ${batch}-${n}` }));
    await colibri.call("task.createMany", { tasks: titled });
    const { tasks, lease } = await colibri.call("task.claimMany", { worker: "ops", count: BATCH });
    await colibri.call("task.transitionMany", { ids: tasks.map(({ id }) => id), lease: lease.token, status: "done" });
  });
}

/** A queue behind an agent that stays busy, tasks that depend on it, tasks parked on an approval, and schedules. */
async function addOpenWork({ colibri }: Installation, finished: number): Promise<void> {
  const some = (share: number): number[] => [...Array(Math.ceil(finished * share)).keys()];
  const job = (n: number) => ({ title: `Port module${n}`, description: "sleep: 86400", agent: "busy", repo: "shop" });
  const { id } = await colibri.reaches(colibri.intake(job(0)), { status: "started" });
  const dependent = some(OPEN_SHARE.dependent).map((n) => ({ ...job(n), dependsOn: [id] }));
  await inBatches([...some(OPEN_SHARE.queued).map(job), ...dependent], (tasks) => colibri.call("task.plan", { tasks }));
  for (const n of some(OPEN_SHARE.schedules)) {
    await colibri.call("schedule.create", { name: `yearly-${n}`, cron: "0 3 1 1 *", task: job(n) });
  }
  await using node = await playNode(colibri, untimedCall);
  for (const n of some(OPEN_SHARE.parked)) {
    const attempt = await node.attempt({ title: `Publish module${n}`, repo: "shop" });
    await attempt.ask(outsideWrite(`parked-${n}`));
    await attempt.end({ kind: "parked", reason: "approval", detail: "It waits for an approval." });
  }
}

/**
 * A daemon that has finished `count` tasks, under the default retention. It does a sample for real, and up to a year's
 * worth are copies of that. Any more are board tasks.
 */
export async function filledLedger(count: number): Promise<Filled> {
  const byAgents = Math.min(count, A_YEAR);
  const installation = await install();
  const { colibri, repo } = installation;
  const id = await playSample(installation);
  const sampled = (await colibri.call("task.list")).tasks.length;
  await colibri.kill("SIGTERM");

  const database = new Database(ledgerOf(colibri));
  if (!isSettled(database)) throw new Error("The sample still has work under way, and must not be copied.");
  const ids = idsIn(database);
  const copies = planCopies(ids, Math.ceil(byAgents / sampled), (365 * DAY_MS * sampled) / A_YEAR);
  copyRows(database, ids, copies);
  database.close();
  await copyFiles(colibri.home, repo, ids, copies);

  await colibri.start();
  await copyRecords(installation, ids, copies);
  await addBoardTasks(installation, count - byAgents);
  await addOpenWork(installation, byAgents);
  return { ...installation, id };
}
