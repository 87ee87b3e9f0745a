import { isJsonObject } from "../../ground/protocol/json-object.ts";
import { laneOf, type TaskRow } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";
import type { CallContext } from "./floor/floor.ts";
import { type Asker, identify } from "./floor/identity.ts";
import type { ToolCall } from "./floor/tools.ts";

/** An action that is put to the gate. */
export interface Question {
  call: ToolCall;
  context: CallContext;
  /** Who to name in the record. With no task, an approval is bound to this name as well as to the call. */
  asker: string;
  /** The task that it is for, whose grants apply. */
  taskId?: string;
  /** Deny after this long, and leave the approval open for a repeat of the call. It waits without end otherwise. */
  waitMs?: number;
  /** Give this for a running agent's call: its transcript then has the verdict. A long wait parks an `attended` task. */
  from?: { attempt: string; callId: string; ask?: number; connection?: boolean; attended?: boolean; reviews?: boolean };
}

/** Fields that a model words anew on each try, and that do not change what a command does. */
const INCIDENTAL = ["description", "timeout"];

const isShell = (call: ToolCall): boolean => call.tool.toLowerCase() === "bash";

function inOrder(value: unknown, without: string[] = []): unknown {
  if (Array.isArray(value)) return value.map((item) => inOrder(item));
  if (!isJsonObject(value)) return value;
  const names = Object.keys(value).filter((name) => !without.includes(name));
  return Object.fromEntries(names.sort().map((name) => [name, inOrder(value[name])]));
}

/** A digest of the exact call and whom it is for. The order of its fields does not matter. */
export function fingerprintOf({ call, context, taskId, asker }: Question): string {
  const input = inOrder(call.input, isShell(call) ? INCIDENTAL : []);
  return Bun.SHA256.hash(JSON.stringify([taskId ?? asker, call.tool, input, context.cwd]), "hex");
}

/** The whole call as the operator reads it: a command as itself, and anything else as JSON. */
export function wordingOf({ call }: Pick<Question, "call">): string {
  const { command, host, port, argv } = Object(call.input);
  if (isShell(call) && typeof command === "string") return command;
  if (call.tool === "network") return `${host}:${port}`;
  return JSON.stringify(call.tool === "exec" && argv ? argv : call.input) ?? "";
}

/** A task as policy sees it. */
export function identityOf(tasks: Tasks, task: TaskRow, node?: string): Asker {
  const { agent, repo } = laneOf(task);
  return identify(tasks.config.current, { agent: task.agent ?? agent, task: task.id, node, repo });
}

/** Where a call runs when no runner has said: in a sandbox whose files are not known. */
export const SANDBOXED = { workspace: "/workspace", temp: "/tmp", hostPaths: {} };
