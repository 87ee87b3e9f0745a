import { dirname } from "node:path";
import { shellLine } from "../../../ground/host/shell-quoting.ts";
import { failure } from "../attempt.ts";
import { within } from "../waiting.ts";
import { agentCommand } from "./agent-command.ts";
import type { Harness, HarnessContext, TurnEnd } from "./harness.ts";
import { LIFELINE } from "./hook/zot-extension.ts";
import { JsonProcess } from "./json-process.ts";
import { textOf, toolStart } from "./tool-summary.ts";

const EXTENSION_WAIT_MS = 30_000;

type Content = Parameters<typeof textOf>[0];

type ZotEvent =
  | { type: "response"; success: boolean; error?: string }
  | { type: "assistant_message"; content: Content }
  | { type: "tool_call"; id: string; name: string; args: unknown }
  | { type: "tool_use_start"; id: string; name: string }
  | { type: "tool_use_args"; id: string; delta: string }
  | { type: "tool_use_end"; id: string }
  | { type: "tool_result"; id: string; is_error: boolean; content: Content }
  | { type: "turn_end"; stop: string; error?: string }
  | { type: "error"; message: string }
  | { type: "done" };

function flagsFor({ attempt, box, meter }: HarnessContext): string[] {
  const { model = "", provider, effort, instructions } = attempt.spec.agent;
  const script = `#!/bin/sh\nexec ${shellLine([box.places.self, "hook", "zot"])}\n`;
  box.provide("control", "zot/extension.json", JSON.stringify({ name: "colibri", exec: "./run", args: [] }));
  const extension = dirname(box.provide("control", "zot/run", script, 0o755));
  const [name, path] = provider?.api === "anthropic-messages" ? ["anthropic", ""] : ["ollama", "/v1"];
  return [
    ...[
      "rpc",
      "--provider",
      name,
      "--model",
      model,
      "--base-url",
      `${meter?.origin}${path}`,
      "--api-key",
      meter?.key ?? "",
    ],
    ...(effort ? ["--reasoning", effort] : []),
    ...(instructions ? ["--append-system-prompt", instructions] : []),
    // Discovery would start a repository's own extensions.
    ...["--no-ext", "--ext", extension],
  ];
}

/**
 * zot in RPC mode, which saves no conversation. It runs every tool unasked if the gate's extension fails to load or
 * dies, so it is given no prompt before the extension is up, and is killed the moment that it is gone.
 */
export const zot: Harness = {
  async open(context) {
    const { attempt, box, emit } = context;
    const { argv, readOnly } = agentCommand(context, "zot");
    let verdict: TurnEnd = { ok: true };
    /** Calls that have been streamed and not yet reported. Some releases send no `tool_call` after them. */
    const streamed = new Map<string, { name: string; text: string }>();
    const announced = new Set<string>();
    const announce = (id: string, name: string, input: unknown): void => {
      if (!announced.has(id)) emit(toolStart(id, name, input));
      announced.add(id);
      streamed.delete(id);
    };

    const receive = (event: ZotEvent): void => {
      switch (event.type) {
        case "response":
          if (!event.success)
            child.endTurn({ ok: false, reason: "agent_error", detail: `zot refused: ${event.error}` });
          break;
        case "assistant_message":
          if (textOf(event.content) !== "") emit({ type: "message", text: textOf(event.content) });
          break;
        case "tool_use_start":
          streamed.set(event.id, { name: event.name, text: "" });
          break;
        case "tool_use_args":
        case "tool_use_end": {
          const call = streamed.get(event.id);
          if (call && event.type === "tool_use_args") call.text += event.delta;
          else if (call) announce(event.id, call.name, JSON.parse(call.text || "{}"));
          break;
        }
        case "tool_call":
          announce(event.id, event.name, event.args);
          break;
        case "tool_result":
          announced.delete(event.id);
          emit({ type: "tool_end", callId: event.id, failed: event.is_error, output: textOf(event.content) });
          break;
        case "turn_end": {
          const detail = event.error ?? `The model stopped with reason ${event.stop}.`;
          verdict = /^end(_turn)?$/.test(event.stop) ? { ok: true } : { ok: false, reason: "model_error", detail };
          break;
        }
        case "error":
          verdict = { ok: false, reason: "model_error", detail: event.message };
          break;
        // It follows a failure too.
        case "done":
          child.endTurn(verdict);
          break;
      }
    };

    const up = Promise.withResolvers<true>();
    let closing = false;
    const gone = (): void => {
      if (closing) return;
      child.kill();
      attempt.interrupt(failure("ungated", "zot or its gate extension ended, so the attempt was stopped.").outcome);
    };
    const lifeline = Bun.listen({
      unix: box.socketPath(LIFELINE),
      socket: { data() {}, open: () => up.resolve(true), close: gone },
    });
    const env = { ZOT_HOME: `${box.places.scratch}/zot` };
    const child = new JsonProcess(context, [...argv, ...flagsFor(context)], { env, readOnly }, receive);
    const close = async (): Promise<void> => {
      closing = true;
      await child.close();
      lifeline.stop(true);
    };
    const start = await within(EXTENSION_WAIT_MS, Promise.race([up.promise, child.ended]));
    if (start !== true) {
      await close();
      throw failure(
        "ungated",
        `zot did not load the gate's extension, so it was given no work. ${start?.detail ?? ""}`,
      );
    }
    return {
      turn(message) {
        verdict = { ok: false, reason: "agent_error", detail: "zot ended its turn without asking the model." };
        child.send({ type: "prompt", message });
        return child.turnEnd();
      },
      died: child.ended,
      close,
    };
  },
};
