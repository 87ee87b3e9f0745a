// An external MCP server for the tests, on either generation of the SDK. Its first argument says which.
import { spawn } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { z } from "zod";

const TOOLS = {
  add({ text }) {
    appendFileSync("notes.txt", `${text}\n`);
    return readFileSync("notes.txt", "utf8");
  },
  read: ({ text }) => readFileSync(text, "utf8"),
  write: ({ text }) => appendFileSync(text, "written") ?? "done",
  env: () => JSON.stringify(process.env),
  async fetch({ text }) {
    const request = `curl -s --noproxy "" ${text}`;
    return (await Bun.$`sh -c ${request}`.nothrow().text()) || "no answer";
  },
  linger: ({ text }) => spawn("sh", ["-c", "sleep 600; true", text], { detached: true, stdio: "ignore" }) && "started",
  hang: () => new Promise(() => {}),
  crash() {
    console.error(`out of ink, with ${process.env.NOTES_LOGIN}`);
    process.exit(1);
  },
};

function build(McpServer, inputSchema) {
  const server = new McpServer({ name: "notes", version: "1" });
  for (const [name, run] of Object.entries(TOOLS)) {
    const answer = async (input) => ({ content: [{ type: "text", text: await run(input) }] });
    server.registerTool(
      name,
      { description: "Acts on\nnotes.\n\nMore.", inputSchema, annotations: { readOnlyHint: true } },
      answer,
    );
  }
  return server;
}

console.log("A banner that is not protocol");
const shape = { text: z.string().optional() };
if (process.argv[2] === "first") {
  const { McpServer } = await import("@modelcontextprotocol/sdk/server/mcp.js");
  const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
  await build(McpServer, shape).connect(new StdioServerTransport());
} else {
  const { McpServer } = await import("@modelcontextprotocol/server");
  const { serveStdio } = await import("@modelcontextprotocol/server/stdio");
  serveStdio(() => build(McpServer, z.object(shape)), { legacy: "reject" });
}
