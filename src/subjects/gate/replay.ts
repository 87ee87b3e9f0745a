import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { findTask } from "../tasks/row.ts";
import type { DecisionRow, Judged } from "./decisions.ts";
import type { Gate } from "./gate.ts";

const USUAL_LIMIT = 10_000;
const MOST_LISTED = 1000;
/** Few enough that agents' own calls are not kept waiting. */
const PAGE = 100;

type Replayed = Result<"gate.replay">;

/** Compares System 0 with itself, so grants, approvals and Jev play no part on either side. */
export async function replay(gate: Gate, params: ParsedParams<"gate.replay">, signal: AbortSignal): Promise<Replayed> {
  const { floor, tasks } = gate;
  const { files = floor.files, allowHosts = [], taskId, limit = USUAL_LIMIT } = params;
  const policy = await floor.policyFrom(files, [...tasks.config.current.gate.allow_hosts, ...allowHosts]);
  const task = taskId === undefined ? null : findTask(tasks.ledger, taskId).id;
  const changes = new Map<string, Replayed["changes"][number]>();
  let replayed = 0;
  let changed = 0;
  for (let before = Number.MAX_SAFE_INTEGER; replayed < limit; ) {
    // A call that was held is recorded again when it is answered, and counts once.
    const rows = tasks.ledger.all<DecisionRow & { judged: string }>(
      `SELECT * FROM decisions WHERE no < $before ${task ? "AND task = $task" : ""} AND judged IS NOT NULL AND NOT shadow
         AND (approval IS NULL OR decision = 'require_grant') ORDER BY no DESC LIMIT $count`,
      { before, task, count: Math.min(PAGE, limit - replayed) },
    );
    if (rows.length === 0) break;
    for (const { no, tool, summary, judged } of rows) {
      const earlier: Judged = JSON.parse(judged);
      const effects = earlier.effects.map((effect) => ({ ...effect, key: "" }));
      const { decision, rule, reason } = policy.judgeEffects(effects, earlier);
      before = no;
      replayed++;
      if (decision === earlier.decision) continue;
      changed++;
      const key = JSON.stringify([tool, summary, earlier.decision, decision]);
      const change = changes.get(key) ?? {
        tool,
        summary,
        count: 0,
        before: earlier.decision,
        after: { decision, rule, reason },
      };
      change.count++;
      if (changes.size < MOST_LISTED) changes.set(key, change);
    }
    await new Promise(setImmediate);
    signal.throwIfAborted();
  }
  return { policyHash: policy.hash, replayed, changed, changes: [...changes.values()] };
}
