import { dirname, join } from "node:path";
import { until } from "../../../test/support/until.ts";
import type { Case, Scene } from "../scene.ts";

const NOTE = { server: "notes", tool: "env" };

/** Starts pi as a long-lived agent, and gives a way to call the tools that its runner serves it. */
async function agentTools(on: Scene) {
  const { colibri } = on;
  const { task } = await colibri.call("agent.spawn", { agent: "pi", repo: "shop" });
  const extensions = new Bun.Glob(`tasks/${task.id}/1-*/control/tools.mjs`);
  const url = await until(async () => {
    const [file] = extensions.scanSync({ cwd: colibri.home, absolute: true });
    const found = file && /http:[^"]+/.exec(await Bun.file(file).text());
    return found && { address: found[0], unix: join(dirname(file), "../sockets/tools.sock") };
  });
  const use = (tool: string, input: object = {}) =>
    on.time(`Agent's colibri_${tool}`, async () => {
      const params = { name: `colibri_${tool}`, arguments: input };
      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
      const { result, error } = await (await fetch(url.address, { method: "POST", body, unix: url.unix })).json();
      if (error || result.isError) throw new Error(`${tool}: ${error?.message ?? result.content[0].text}`);
      return JSON.parse(result.content[0].text);
    });
  return { task, use };
}

export const toolCases: Record<string, Case> = {
  async "external tools"(on) {
    await on.call("external.tools", { server: "notes" });
    await on.call("external.call", NOTE);
    await on.cli("external-mcp tools notes");
    await on.cli("external-mcp call notes env");
    await on.tool("external_mcp_list_tools", { server: "notes" });
    await on.tool("external_mcp_call_tool", NOTE);
  },

  async "an agent's tools"(on) {
    const { task, use } = await agentTools(on);
    await use("search_skills", { query: "release" });
    await use("read_skill", { name: "release" });
    await use("recall", { query: "why did the invoice total fail" });
    const { id } = await use("remember", { text: `A note of ${task.id}` });
    await use("improve", { action: "feedback", id, helped: true });
    await use("forget", { id });
    await use("external_mcp_servers");
    await use("external_mcp_list_tools", { server: "notes" });
    await use("external_mcp_call_tool", NOTE);
    await use("create_subtask", { title: "A part", capabilities: ["none"] });
    await use("list_subtasks");
    await use("ask_operator", { question: "Which?" });
    await on.colibri.call("task.cancel", { id: task.id });
    await on.colibri.finished(task);
  },
};
