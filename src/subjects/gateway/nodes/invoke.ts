import { randomId } from "../../../ground/host/ids.ts";
import { hashOf } from "../../../ground/host/tokens.ts";
import type { Reader } from "../../../ground/ledger/sql.ts";
import { type Caller, requireScope } from "../../../ground/protocol/caller.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { Order, PairedNode } from "../../../ground/protocol/methods/nodes.ts";
import type { ParsedParams, Result } from "../../../ground/protocol/methods.ts";
import { type CommandParams, type NodeCommand, parseCommand } from "../../../ground/protocol/node-commands.ts";
import { identityOf, type Question } from "../../gate/question.ts";
import { taskOfAuthor } from "../../tasks/attempt-row.ts";
import type { TaskRow } from "../../tasks/row.ts";
import type { Nodes } from "./nodes.ts";

export const USUAL_TIMEOUT_MS = 30_000;
/** Leaves a program that is ended at its own deadline the time to be reported. */
const REPORTING_MS = 2000;
const KEY_LIFE_MS = 86_400_000;
/** A node has no workspace or temp space to spare, so to the gate all of its files are outside them. */
const NOWHERE = "/nonexistent";

interface Call {
  node: PairedNode;
  command: NodeCommand;
  params: object;
  /** Set for `system.run`. */
  run?: CommandParams<"system.run">;
  /** Set when an agent asks. */
  task?: TaskRow;
}

/** The node that is named, or else the only one that could be meant. */
export function nodeFor(nodes: Nodes, command: NodeCommand, wanted?: string): PairedNode {
  nodes.gateway.require("node control");
  const able = nodes.all().filter(({ connected, commands }) => connected && commands.includes(command));
  const node = wanted === undefined ? able[0] : nodes.find(wanted);
  if (!node) throw new ColibriError("UNAVAILABLE", `No connected node has ${command}. See: colibri nodes list`);
  if (wanted === undefined && able.length > 1) {
    throw new ColibriError("AMBIGUOUS_ID", `Name a node: ${able.map(({ name }) => name).join(", ")}.`);
  }
  if (node.commands.includes(command)) return node;
  const cause = node.unapproved.includes(command)
    ? `That waits for approval: colibri nodes approve ${node.id}`
    : command === "system.run"
      ? "Its owner can enable it with: colibri node --allow-run"
      : "It needs a browser of the Chromium family, and node.canvas on.";
  throw new ColibriError("FORBIDDEN", `Node ${node.name} does not offer ${command}. ${cause}`);
}

/** The gate is shown the very params that the node will get, so an approval is bound to all of them. */
function questionOf(nodes: Nodes, { node, command, params, run, task }: Call, caller: Caller): Question | undefined {
  const scene = {
    workspace: NOWHERE,
    temp: NOWHERE,
    cwd: run?.cwd ?? node.home,
    home: node.home,
    hostPaths: {},
    disposable: false,
  };
  const context = { ...scene, identity: { ...(task && identityOf(nodes.tasks, task)), node: node.name } };
  const where = { node: node.name, nodeId: node.id };
  if (!task) return run && { call: { tool: "exec", input: { ...where, ...run } }, context, asker: caller.name };
  return {
    call: { tool: "node", input: { ...where, command, params } },
    context,
    asker: task.agent ?? caller.name,
    taskId: task.id,
    from: { attempt: caller.attempt ?? "", callId: command, connection: false },
  };
}

async function passGate(nodes: Nodes, call: Call, caller: Caller, waitMs?: number): Promise<void> {
  const question = questionOf(nodes, call, caller);
  if (!question) return;
  const { effects } = await nodes.gate.floor.judge(question.call, question.context);
  // An approver could not tell either what would run.
  const hidden = effects.find(({ kind }) => kind === "unknown");
  if (hidden)
    throw new ColibriError(
      "FORBIDDEN",
      `What this would run cannot be told: ${hidden.target}. Name the program itself.`,
    );
  const { allow, reason, approvalId } = await nodes.gate.authorise({ ...question, waitMs }, caller.signal);
  if (allow) return;
  // The gate words its reasons for agents.
  const forOperator = `This needs an approval. To allow it once: colibri approve ${approvalId}, and then repeat it.`;
  throw new ColibriError("FORBIDDEN", approvalId && !call.task ? forOperator : reason);
}

export async function invoke(
  nodes: Nodes,
  { node: wanted, command, params: input, timeoutMs, waitMs, idempotencyKey: key }: ParsedParams<"node.invoke">,
  caller: Caller,
): Promise<Result<"node.invoke">> {
  const { ledger, clock } = nodes.tasks;
  const task = caller.attempt === undefined ? undefined : taskOfAuthor(ledger, caller);
  // An agent's requests are sent again after a restart.
  if (task && key === undefined) throw new ColibriError("INVALID_PARAMS", "node.invoke: give an idempotencyKey.");
  if (!task && command === "system.run") requireScope(caller, "admin", "system.run");
  const params = parseCommand(command, input);
  const run = command === "system.run" ? (params as CommandParams<"system.run">) : undefined;
  const node = nodeFor(nodes, command, wanted);
  nodes.lineTo(node);

  const asker = task?.id ?? caller.name;
  const fingerprint = hashOf(JSON.stringify([node.id, command, params]));
  const repeatOf = (reader: Reader): Pick<Order, "id" | "keyed"> | undefined => {
    const earlier = reader.get<{ id: string; fingerprint: string }>(
      "SELECT id, fingerprint FROM node_calls WHERE asker = ? AND key = ? AND at > ?",
      ...[asker, key ?? null, clock.now() - KEY_LIFE_MS],
    );
    if (!earlier || earlier.fingerprint === fingerprint) return earlier && { id: earlier.id, keyed: "repeat" };
    throw new ColibriError("CONFLICT", `The idempotency key ${key} was used for a different call.`);
  };
  const first = async (): Promise<Pick<Order, "id" | "keyed">> => {
    await passGate(nodes, { node, command, params, run, task }, caller, waitMs);
    // The node may have gone, or lost the command, during a wait for approval.
    nodes.lineTo(nodeFor(nodes, command, node.id));
    return ledger.write((tx) => {
      const overtaken = repeatOf(tx);
      if (overtaken) return overtaken;
      const id = randomId(16);
      tx.emit("node.invoked", { node: node.name, command, by: caller.name });
      if (key === undefined) return { id };
      tx.run("DELETE FROM node_calls WHERE at <= ?", tx.now - KEY_LIFE_MS);
      tx.run(
        "REPLACE INTO node_calls (asker, key, id, fingerprint, at) VALUES (?, ?, ?, ?, ?)",
        asker,
        key,
        id,
        fingerprint,
        tx.now,
      );
      return { id, keyed: "first" };
    });
  };
  const order = repeatOf(ledger) ?? (await first());
  timeoutMs ??= run?.timeoutMs === undefined ? USUAL_TIMEOUT_MS : run.timeoutMs + REPORTING_MS;
  return { node: node.name, payload: await nodes.lineTo(node).order({ ...order, command, params, timeoutMs }) };
}
