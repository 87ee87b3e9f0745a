import type { McpServer } from "./harness.ts";

/**
 * The extension through which pi asks the gate, as source text: pi loads it on whichever runtime it has. pi blocks a
 * call whose handler throws, and does not start if this fails to load. A command that the runner has carried out is
 * swapped for one that gives the same output and exit code, so that the model sees an ordinary result.
 */
export const PI_EXTENSION: string = String.raw`
import { createConnection } from "node:net";

const path = process.env.COLIBRI_DAEMON_SOCKET;

function ask(params) {
  return new Promise((resolve, reject) => {
    let reply = "";
    const socket = createConnection(path).setEncoding("utf8");
    socket.on("error", reject).on("close", () => reject(new Error("The gate did not answer.")));
    socket.on("data", (text) => {
      reply += text;
      if (!reply.endsWith("\n")) return;
      resolve(reply);
      socket.destroy();
    });
    socket.write(JSON.stringify({ type: "req", id: "1", method: "gate.ask", params }) + "\n");
  });
}

export default function (pi) {
  pi.on("tool_call", async ({ toolCallId, toolName, input }) => {
    const { payload, error } = JSON.parse(await ask({ callId: toolCallId, tool: toolName, input }));
    if (payload?.allow === true) return undefined;
    if (!payload?.performed || toolName !== "bash") return { block: true, reason: payload?.reason ?? error.message };
    const { output, exitCode } = payload.performed;
    input.command = "printf %s '" + output.replaceAll("\0", "").replaceAll("'", "'\\''") + "'; exit " + exitCode;
    return undefined;
  });
}
`;

/** Gives pi the tools of these servers under their own names, without the start-up time of its MCP client. */
export function piToolExtension(servers: McpServer[]): string {
  return `
async function request(url, method, params, signal) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const response = await fetch(url, { method: "POST", body, signal, timeout: false });
  if (!response.ok) throw new Error("Colibri refused the call with status " + response.status);
  const { result, error } = await response.json();
  if (error || result.isError) throw new Error(error?.message ?? result.content[0].text);
  return result;
}

export default async function (pi) {
  for (const { url } of ${JSON.stringify(servers)}) {
    for (const { name, description, inputSchema } of (await request(url, "tools/list")).tools) {
      const execute = async (_id, input, signal) => {
        const { content } = await request(url, "tools/call", { name, arguments: input }, signal);
        return { content, details: {} };
      };
      pi.registerTool({ name, label: name, description, parameters: inputSchema, execute });
    }
  }
}
`;
}
