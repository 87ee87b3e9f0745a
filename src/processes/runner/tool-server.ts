import type { Link } from "../../ground/client/link.ts";
import { VERSION } from "../../ground/host/self.ts";
import { messageOf } from "../../ground/protocol/errors.ts";
import { MAX_FRAME_BYTES } from "../../ground/protocol/frames.ts";
import type { AgentTool } from "../../ground/protocol/methods/skills.ts";
import type { Attempt } from "./attempt.ts";
import type { Box } from "./box.ts";
import type { Guard } from "./gate/guard.ts";
import type { McpServer } from "./harnesses/harness.ts";

/** The revisions whose HTTP transport this is, newest first. A later client falls back to one of them. */
const REVISIONS = ["2025-11-25", "2025-06-18", "2025-03-26"];
const MOST_UNANSWERED = 16;
const METHOD_NOT_FOUND = -32601;
const INVALID_PARAMS = -32602;

interface Message {
  id?: string | number;
  method?: string;
  params?: { protocolVersion?: string; name?: string; arguments?: unknown };
}

interface ToolServer {
  server: McpServer;
  listTools(): Promise<AgentTool[]>;
  close(): void;
}

type Reply = { result: unknown } | { error: { code: number; message: string } };

/**
 * The agent's tools, as MCP over HTTP with no session. The runner serves them, without the SDK, so that no bridge
 * process sits idle beside each agent. Calls travel with the agent's scope, and the daemon checks their input.
 */
export function serveTools(attempt: Attempt, box: Box, guard: Guard): ToolServer {
  // Where a sandbox shares the host's loopback, others can reach the port.
  const path = `/${crypto.randomUUID()}`;
  let link: Link | undefined;
  const daemon = (): Link => {
    link ??= attempt.openAgentLink();
    return link;
  };
  let offered: AgentTool[] | undefined;
  const list = async (): Promise<AgentTool[]> => {
    offered ??= (await daemon().call("tool.list")).tools;
    return offered;
  };

  const call = async ({ method }: AgentTool, input: unknown): Promise<unknown> => {
    if (method === "external.call") guard.mayBeOpen = true;
    try {
      // It waits for a daemon that is away, but is not sent twice.
      const payload = await (await daemon().connected()).request(method, input);
      return { content: [{ type: "text", text: JSON.stringify(payload) }] };
    } catch (error) {
      return { content: [{ type: "text", text: messageOf(error) }], isError: true };
    }
  };

  const answer = async ({ method, params }: Message): Promise<Reply> => {
    switch (method) {
      case "initialize": {
        const protocolVersion = REVISIONS.find((revision) => revision === params?.protocolVersion) ?? REVISIONS[0];
        const serverInfo = { name: "colibri", version: VERSION };
        return { result: { protocolVersion, serverInfo, capabilities: { tools: {} } } };
      }
      case "ping":
        return { result: {} };
      case "tools/list":
        return { result: { tools: (await list()).map(({ method: _, ...tool }) => tool) } };
      case "tools/call": {
        const tool = (await list()).find(({ name }) => name === params?.name);
        if (!tool) return { error: { code: INVALID_PARAMS, message: `There is no tool ${params?.name}.` } };
        return { result: await call(tool, params?.arguments) };
      }
      default:
        return { error: { code: METHOD_NOT_FOUND, message: "Method not found" } };
    }
  };

  const server = Bun.serve({
    unix: box.socketPath("tools"),
    maxRequestBodySize: MAX_FRAME_BYTES / 2,
    error: (error) => new Response(error.message, { status: 400 }),
    async fetch(request, self) {
      self.timeout(request, 0);
      if (!request.url.endsWith(path)) return new Response(null, { status: 404 });
      if (request.method !== "POST") return new Response(null, { status: 405 });
      if (self.pendingRequests > MOST_UNANSWERED) return new Response(null, { status: 429 });
      const message = (await request.json()) as Message;
      if (message.id === undefined) return new Response(null, { status: 202 });
      return Response.json({ jsonrpc: "2.0", id: message.id, ...(await answer(message)) });
    },
  });
  return {
    server: { name: "colibri", url: `http://127.0.0.1:${box.relay("tools")}${path}` },
    listTools: list,
    close() {
      void server.stop(true);
      link?.close();
    },
  };
}
