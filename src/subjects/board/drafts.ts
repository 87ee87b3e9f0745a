import { randomId } from "../../ground/host/ids.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { NewTask } from "../../ground/protocol/task.ts";
import type { Draft } from "../tasks/submit.ts";

const SHARED_LENGTH = 3;

const sharedStarts = new WeakMap<Tx, string>();

/**
 * Board tasks that arrive in one commit share the start of their ids, so that they fall on one page of the index and
 * not one each.
 */
export function boardDraft(
  tx: Tx,
  { title, description, key, priority, dependsOn, capabilities = [] }: NewTask,
): Draft {
  return {
    title,
    description,
    key,
    priority,
    dependsOn,
    kind: "board",
    lane: { by: "worker", capabilities },
    request: {},
    idStart: sharedStarts.getOrInsertComputed(tx, () => randomId(SHARED_LENGTH)),
  };
}
