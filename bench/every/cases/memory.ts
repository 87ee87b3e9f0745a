import type { Case } from "../scene.ts";

const note = (): string => `The cache key is now ${crypto.randomUUID()}`;
const SPARQL = "SELECT ?task WHERE { ?task :changed <colibri:cache-module15.ts> } LIMIT 5";

export const memoryCases: Record<string, Case> = {
  async "memory's methods"(on) {
    const { id } = await on.call("memory.remember", { text: note() });
    await on.call("memory.get", { id });
    await on.call("memory.improve", { action: "feedback", id, helped: true });
    await on.call("memory.import", { records: Array.from({ length: 10 }, () => ({ text: note() })) });
    await on.call("memory.forget", { id });
  },

  async "memory's commands"(on) {
    const { id } = JSON.parse(await on.cli("memory remember --json", note()));
    await on.cli("memory show", id);
    await on.cli("memory improve --helped", id);
    await on.cli("memory import -", { stdin: JSON.stringify({ text: note() }) });
    await on.cli("memory forget", id);
  },

  async "memory's tools"(on) {
    const { id } = await on.tool("remember", { text: note() });
    await on.tool("improve", { action: "feedback", id, helped: true });
    await on.tool("forget", { id });
  },

  async "memory's graph"(on) {
    await on.call("memory.sparql", { query: SPARQL, timeoutMs: 600_000 });
    await on.cli("memory sparql --timeout 10m", SPARQL);
  },

  async "all of memory"(on) {
    await on.cli("memory export");
    await on.call("memory.improve by merging", { action: "merge", scope: `repo:${on.repo}` });
    await on.call("memory.rebuild", { projection: "text" });
    await on.colibri.call("memory.settle");
    await on.cli("memory rebuild text");
  },
};
