import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../../../ground/protocol/errors.ts";
import { askBy } from "./ask.ts";

/** zot runs the tool if five seconds pass without an answer. */
const DEADLINE_MS = 4000;

/** The runner's socket that the extension holds open for as long as it lives. */
export const LIFELINE = "zot-gate";

/** One of Colibri's tools, and the MCP server that has it. */
export interface ZotTool {
  name: string;
  description?: string;
  schema: unknown;
  url: string;
}

type FromZot =
  | { type: "hello_ack" | "shutdown" }
  | { type: "tool_call"; id: string; name: string; args: unknown }
  | { type: "event_intercept"; id: string; tool_id: string; tool_name: string; tool_args: Record<string, unknown> };

interface McpReply {
  result?: { content: unknown; isError?: boolean };
  error?: { message: string };
}

const send = (message: object): void => console.log("%s", JSON.stringify(message));

async function callTool(url: string, name: string, args: unknown): Promise<{ content: unknown; is_error?: boolean }> {
  try {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } });
    const response = await fetch(url, { method: "POST", body });
    if (!response.ok) throw new Error(`Colibri refused the call with status ${response.status}.`);
    const { result, error } = (await response.json()) as McpReply;
    if (!result) throw new Error(error?.message);
    return { content: result.content, is_error: result.isError };
  } catch (error) {
    return { content: [{ type: "text", text: messageOf(error) }], is_error: true };
  }
}

/** The gate and Colibri's tools as a zot extension, which zot starts once and speaks to on its standard streams. */
export async function serveZot(toolsFile: string | undefined): Promise<number> {
  const tools: ZotTool[] = toolsFile ? JSON.parse(readFileSync(toolsFile, "utf8")) : [];
  // All in one write: zot takes an extension that falls silent for a quarter of a second to be ready.
  const opening = [
    { type: "hello", name: "colibri", version: "1", capabilities: ["tools"] },
    { type: "subscribe", events: [], intercept: ["tool_call"] },
    ...tools.map(({ url: _, ...tool }) => ({ type: "register_tool", ...tool })),
    { type: "ready" },
  ];
  console.log("%s", opening.map((message) => JSON.stringify(message)).join("\n"));
  for await (const line of console) {
    const message: FromZot | undefined = line === "" ? undefined : JSON.parse(line);
    if (message?.type === "hello_ack") {
      const unix = join(dirname(process.env.COLIBRI_DAEMON_SOCKET ?? ""), `${LIFELINE}.sock`);
      await Bun.connect({ unix, socket: { data() {} } });
    } else if (message?.type === "event_intercept") {
      const { id, tool_id, tool_name, tool_args } = message;
      void askBy(DEADLINE_MS, { callId: tool_id, tool: tool_name, input: tool_args }).then(({ allow, reason }) =>
        send({ type: "event_intercept_response", id, block: !allow, reason }),
      );
    } else if (message?.type === "tool_call") {
      const { id, name, args } = message;
      const url = tools.find((tool) => tool.name === name)?.url ?? "";
      void callTool(url, name, args).then((result) => send({ type: "tool_result", id, ...result }));
    } else if (message?.type === "shutdown") {
      send({ type: "shutdown_ack" });
      break;
    }
  }
  return 0;
}
