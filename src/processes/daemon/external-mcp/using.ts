import type { CallToolResult } from "@modelcontextprotocol/client";
import type { ExternalServer } from "../../../ground/config/sections/external-mcp.ts";
import { stripKnown } from "../../../ground/host/secrets.ts";
import type { Caller } from "../../../ground/protocol/caller.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { ParsedParams, Result } from "../../../ground/protocol/methods.ts";
import type { Gate } from "../../../subjects/gate/gate.ts";
import { identityOf, type Question, SANDBOXED } from "../../../subjects/gate/question.ts";
import { taskOfAuthor } from "../../../subjects/tasks/attempt-row.ts";
import type { TaskRow } from "../../../subjects/tasks/row.ts";
import type { Tasks } from "../../../subjects/tasks/tasks.ts";
import type { Servers } from "./servers.ts";

const RESULT_LENGTH = 200_000;

type Call = ParsedParams<"external.call">;

function taskOf({ ledger }: Tasks, caller: Caller): TaskRow | undefined {
  return caller.attempt === undefined ? undefined : taskOfAuthor(ledger, caller);
}

/** An agent knows only of the servers that name it. */
export function serversFor(tasks: Tasks, caller: Caller): [string, ExternalServer][] {
  const task = taskOf(tasks, caller);
  const all = Object.entries(tasks.config.current.external_mcp);
  return task ? all.filter(([, { agents }]) => agents.includes(task.agent ?? "")) : all;
}

export function serverFor(tasks: Tasks, caller: Caller, name: string): ExternalServer {
  const servers = new Map(serversFor(tasks, caller));
  const server = servers.get(name);
  if (server) return server;
  const known = [...servers.keys()].join(", ") || "none";
  throw new ColibriError("NOT_FOUND", `There is no external MCP server named ${name}. Registered: ${known}.`);
}

function questionOf(tasks: Tasks, { waitSeconds, ...input }: Call, caller: Caller): Question {
  const task = taskOf(tasks, caller);
  return {
    call: { tool: "external_mcp", input },
    context: { ...SANDBOXED, disposable: true, identity: task && identityOf(tasks, task) },
    asker: task?.agent ?? caller.name,
    taskId: task?.id,
    // A harness gives up on a slow tool, so an agent is told the answer in a message.
    waitMs: task ? 0 : waitSeconds * 1000,
    from: task && { attempt: caller.attempt ?? "", callId: "", connection: false },
  };
}

/** A server may quote its own token, as in a complaint about it. Whatever else looks like a secret is its answer. */
function withoutOwnSecrets(reply: CallToolResult, { secrets }: ExternalServer): CallToolResult {
  const values = secrets.map((variable) => process.env[variable] ?? "");
  const strip = (_name: string, field: unknown): unknown =>
    typeof field === "string" ? stripKnown(field, values) : field;
  return JSON.parse(JSON.stringify(reply, strip));
}

function resultOf({ content, structuredContent, isError }: CallToolResult): Result<"external.call"> {
  const parts = content.map((block) => {
    if (block.type === "text") return block.text;
    if (block.type === "resource" && "text" in block.resource) return block.resource.text;
    return block.type === "resource_link" ? block.uri : `[${block.type} left out]`;
  });
  const fits = (JSON.stringify(structuredContent)?.length ?? 0) <= RESULT_LENGTH;
  return {
    failed: isError === true,
    text: clipEnd(parts.join("\n"), RESULT_LENGTH),
    structured: fits ? structuredContent : undefined,
  };
}

/** A server's own annotations play no part: every call is put to the gate, which records it before it is made. */
export async function callTool(
  gate: Gate,
  servers: () => Promise<Servers>,
  call: Call,
  caller: Caller,
): Promise<Result<"external.call">> {
  const { tasks } = gate;
  const { server, tool } = call;
  const requireCallsOn = (): ExternalServer => {
    const settings = serverFor(tasks, caller, server);
    if (settings.calls) return settings;
    throw new ColibriError("FORBIDDEN", `Calls to ${server} are off. The operator sets external_mcp.${server}.calls.`);
  };
  requireCallsOn();
  const question = questionOf(tasks, call, caller);
  const { asker, taskId } = question;
  const { allow, reason, approvalId } = await gate.authorise(question, caller.signal);
  if (!allow) {
    const next = approvalId && !taskId ? ` Call again once the operator has run: colibri approve ${approvalId}` : "";
    throw new ColibriError("FORBIDDEN", reason + next);
  }
  // The config may have changed while the call was held.
  const settings = requireCallsOn();
  let failed = true;
  try {
    const reply = await (await servers()).use(server, caller.signal, (client, options) =>
      client.callTool({ name: tool, arguments: call.arguments }, options),
    );
    failed = reply.isError === true;
    return resultOf(withoutOwnSecrets(reply, settings));
  } finally {
    await tasks.ledger.write((tx) => tx.emit("external.called", { server, tool, asker, taskId, failed }));
  }
}
