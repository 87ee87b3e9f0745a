import { Signals } from "../../ground/host/signals.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Ruling } from "../../ground/protocol/methods/gate.ts";
import type { Cost } from "../cost/cost.ts";
import type { Tasks } from "../tasks/tasks.ts";
import type { ApprovalRow } from "./approvals.ts";
import { authorise } from "./authorise.ts";
import type { Floor } from "./floor/floor.ts";
import type { Question } from "./question.ts";

/** The gate's shared state. Other subjects put their own actions through it. */
export interface Gate {
  tasks: Tasks;
  floor: Floor;
  cost: Cost;
  /** Why Jev's last call failed, until one succeeds. */
  jevProblem?: string;
  /** Runs inside the transaction in which an approval opens, is waited on again, or closes. The subject sets it. */
  approvalChanged(tx: Tx, approval: ApprovalRow): void;
  /** Notified with an approval's id, and its task's, when it has closed. */
  answered: Signals<string>;
  /**
   * Judges a call, screens it, holds it for an approval that is bound to it, and records the decision.
   * Act only on `allow`. It rejects when `signal` aborts, and the approval then stays open.
   */
  authorise(question: Question, signal: AbortSignal): Promise<Ruling>;
}

/** A part of the gate that follows its approvals while the daemon runs. */
export interface GatePart extends Pick<Gate, "approvalChanged"> {
  start(): void;
  stop(): void;
}

export function createGate(tasks: Tasks, floor: Floor, cost: Cost): Gate {
  const gate: Gate = {
    tasks,
    floor,
    cost,
    approvalChanged() {},
    answered: new Signals(),
    authorise: (question, signal) => authorise(gate, question, signal),
  };
  return gate;
}
