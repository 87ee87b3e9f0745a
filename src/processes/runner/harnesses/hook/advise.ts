import { dialSocket } from "../../../../ground/client/bun-socket.ts";
import { Client } from "../../../../ground/client/client.ts";
import { messageOf } from "../../../../ground/protocol/errors.ts";
import type { Result } from "../../../../ground/protocol/methods.ts";
import type { Answer, HookInput } from "./main.ts";

const DEADLINE_MS = 10_000;
const SESSION_HEADER_BYTES = 8192;

/** Where the person started their agent. A call's own `cwd` will not do, since the model chooses that. */
async function workspaceOf(harness: string, { transcript_path }: HookInput): Promise<string> {
  if (harness === "claude") return process.env.CLAUDE_PROJECT_DIR ?? process.cwd();
  if (harness !== "codex" || !transcript_path) return process.cwd();
  const header = await Bun.file(transcript_path).slice(0, SESSION_HEADER_BYTES).text();
  const cwd = /"cwd":("(?:[^"\\]|\\.)*")/.exec(header)?.[1];
  return cwd ? JSON.parse(cwd) : process.cwd();
}

async function verdictOn(harness: string, call: HookInput, socket: string): Promise<Result<"gate.advise">> {
  const [client, workspace] = await Promise.all([Client.open(dialSocket(socket)), workspaceOf(harness, call)]);
  const { tool_name: tool, tool_input: input, cwd } = call;
  return client.call("gate.advise", { tool, input, cwd, workspace, agent: harness });
}

/** Judges a call of someone's own agent. It never allows, so the harness's own permissions still apply. */
export async function advise(harness: string, call: HookInput, socket: string): Promise<Answer> {
  const silence = Bun.sleep(DEADLINE_MS).then(() => Promise.reject(new Error("The daemon did not answer.")));
  const { decision, reason } = await Promise.race([verdictOn(harness, call, socket), silence]).catch(
    (error: unknown) => ({
      decision: "require_grant",
      reason: `The gate gave no verdict. ${messageOf(error)}`,
    }),
  );
  if (decision === "allow") return undefined;
  if (decision === "block") return { decision: "deny", reason: `Colibri blocks this: ${reason}` };
  // Codex has no way for a hook to ask.
  if (harness !== "codex") return { decision: "ask", reason: `Colibri: ${reason}` };
  return { decision: "deny", reason: `Colibri leaves this to the user, so ask them to do it: ${reason}` };
}
