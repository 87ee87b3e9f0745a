import { dialSocket } from "../../../ground/client/bun-socket.ts";
import { Client } from "../../../ground/client/client.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import type { Ask, Ruling } from "../../../ground/protocol/methods/gate.ts";

/** Starts the id of a call that its harness will not report, such as one of a Codex subagent's. */
export const UNREPORTED = "unreported:";

/** No verdict means deny. */
export function unanswered(error: unknown): Ruling {
  return {
    allow: false,
    rule: "no-answer",
    reason: `The gate gave no answer, so this was not done. ${messageOf(error)}`,
  };
}

/** Asks the gate from inside a sandbox. It never throws. */
export async function askGate(params: Ask): Promise<Ruling> {
  try {
    const client = await Client.open(dialSocket(process.env.COLIBRI_DAEMON_SOCKET ?? ""));
    return await client.call("gate.ask", params).finally(() => client.close());
  } catch (error) {
    return { ...unanswered(error), rule: "no-runner" };
  }
}
