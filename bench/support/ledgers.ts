import { chatModel, withAgent } from "../../test/support/chat-model.ts";
import { type Colibri, startColibri } from "../../test/support/colibri.ts";
import { makeRepo } from "../../test/support/repo.ts";
import { inFlight } from "./measure.ts";

const BATCH = 1000;
const WORDS = ["checkout", "login", "invoice", "search", "upload", "cache", "report", "export"];

export interface Filled {
  colibri: Colibri;
  repo: string;
  /** A task that an agent took to a checked branch. */
  id: string;
}

/** A daemon whose ledger holds this many tasks, all put there through the socket: most done, some failed, some queued. */
export async function filledLedger(count: number, top = ""): Promise<Filled> {
  const colibri = await startColibri(withAgent(chatModel([{ text: "ok" }]), "test", { top }));
  await inFlight(2, count / BATCH, async (batch) => {
    const tasks = Array.from({ length: BATCH }, (_, n) => ({ title: `Fix ${WORDS[n % WORDS.length]} ${batch}-${n}` }));
    await colibri.call("task.createMany", { tasks });
    for (const [status, share] of [
      ["done", 0.8],
      ["failed", 0.1],
    ] as const) {
      const { tasks: taken, lease } = await colibri.call("task.claimMany", { worker: "bench", count: BATCH * share });
      await colibri.call("task.transitionMany", { ids: taken.map(({ id }) => id), lease: lease.token, status });
    }
  });
  const repo = makeRepo();
  const job = { agent: "coder", repo, verify: "true" };
  let id = "";
  for (let n = 0; n < 10; n++)
    ({ id } = await colibri.finished(colibri.script(["model: hi", `run: echo ${n} > a`], job)));
  return { colibri, repo, id };
}
