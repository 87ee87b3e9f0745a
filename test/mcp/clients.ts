import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as FirstTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ROOT } from "../support/colibri.ts";
import { onCleanup, scratch } from "../support/scratch.ts";

export const BRIDGE = join(ROOT, "dist/colibri-mcp");
export const TEST_AGENT = join(ROOT, "dist/colibri-test-agent");
export const WRITE = { COLIBRI_MCP_WRITE: "1" };

const INFO = { name: "test", version: "1" };

export const GENERATIONS = {
  first: (server) => [new FirstClient(INFO), new FirstTransport(server)],
  second: (server) => [
    new Client(INFO, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    new StdioClientTransport(server),
  ],
};

/** An official client on `colibri-mcp`. Having listed the tools, it checks each result against its output schema. */
export async function openBridge(colibri, env = {}, { generation = "second", cwd = scratch() } = {}) {
  const [client, transport] = GENERATIONS[generation]({ command: BRIDGE, env: { ...colibri.env, ...env }, cwd });
  await client.connect(transport);
  onCleanup(() => client.close());
  const { tools } = await client.listTools();
  const attempt = (name, input = {}) =>
    client
      .callTool({ name, arguments: input })
      .catch(({ message }) => ({ isError: true, content: [{ text: message }] }));
  return {
    client,
    tools,
    async use(name, input) {
      const { isError, content, structuredContent } = await attempt(name, input);
      if (isError) throw new Error(`${name}: ${content[0].text}`);
      if (!Bun.deepEquals(JSON.parse(content[0].text), structuredContent)) throw new Error("The two forms differ.");
      return structuredContent;
    },
    /** The text of a call's refusal, or undefined if it went through. */
    async refusal(name, input) {
      const { isError, content } = await attempt(name, input);
      return isError ? content[0].text : undefined;
    },
  };
}
