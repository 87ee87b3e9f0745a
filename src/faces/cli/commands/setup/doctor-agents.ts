import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import type { Client } from "../../../../ground/client/client.ts";
import { loadConfig } from "../../../../ground/config/load.ts";
import type { TranscriptEvent } from "../../../../ground/protocol/attempt-event.ts";
import { messageOf } from "../../../../ground/protocol/errors.ts";
import type { SystemCheck } from "../../../../ground/protocol/methods/system.ts";
import { isFinished } from "../../../../ground/protocol/statuses.ts";
import type { Task } from "../../../../ground/protocol/task.ts";
import { formatCost } from "../../../../ground/protocol/wording.ts";
import { startScratchDaemon } from "../daemon/scratch.ts";
import { scratchFolder } from "../daemon/scratch-folder.ts";
import { cancelOnInterrupt, type Tie } from "../tasks/interrupt.ts";

const PROMPT = "This is a test of the connection. Use no tools, and reply with only the word OK.";
const PATIENCE_MS = 120_000;

interface Trial {
  agent: string;
  prompt?: string;
  /** The event that shows the agent to work. */
  proof: TranscriptEvent["type"];
  tie?: Tie;
}

/** Runs a long-lived agent up to its proof, and throws what kept it from there. */
async function tryAgent(client: Client, { agent, prompt, proof, tie }: Trial): Promise<Task> {
  const spawning = client.call("agent.spawn", { agent, prompt, title: `Doctor: a trial of ${agent}` });
  const { id } = (await (tie?.(spawning) ?? spawning)).task;
  let isLate = false;
  const timer = setTimeout(() => {
    isLate = true;
    client.call("task.cancel", { id }).catch(() => {});
  }, PATIENCE_MS);
  try {
    for (let after = 0, wait = false; ; wait = true) {
      const { task, entries, more } = await client.call("task.log", { id, after, wait });
      after = entries.at(-1)?.no ?? after;
      if (isLate) throw new Error("It gave no answer in two minutes.");
      if (task.agent && task.agent !== agent) throw new Error("Its provider is paused. See: colibri status");
      if (entries.some(({ event }) => event.type === proof)) {
        await client.call("agent.stop", { id });
        return (await client.call("task.wait", { id })).task;
      }
      if (more || !task.reason || ["screening", "room", "capacity"].includes(task.reason)) {
        if (!more && isFinished(task.status)) throw new Error(`Its trial is ${task.status}.`);
        continue;
      }
      if (!isFinished(task.status)) await client.call("task.cancel", { id });
      throw new Error(task.detail ?? task.reason);
    }
  } finally {
    clearTimeout(timer);
  }
}

const checkOf = (name: string, finding: Promise<string>): Promise<SystemCheck> =>
  finding.then(
    (detail) => ({ name, ok: true, detail }),
    (error: unknown) => ({ name, ok: false, detail: messageOf(error) }),
  );

type Section = Record<string, object>;

const withEach = (section: Section = {}, changes: object): Section =>
  Object.fromEntries(Object.entries(section).map(([name, entry]) => [name, { ...entry, ...changes }]));

/**
 * Starts the harnesses of these agents in their sandboxes, under a scratch daemon whose providers are a server here that
 * refuses every call. A harness has started once it makes one, so nothing is spent and nothing leaves the machine.
 */
export async function startHarnesses(file: string, names: string[]): Promise<SystemCheck[]> {
  const { agents } = loadConfig(file);
  const local = names.filter((name) => {
    const agent = agents[name];
    return agent && agent.harness !== "test" && ["auto", "local"].includes(agent.placement);
  });
  if (local.length === 0) return [];
  const refuse = (): Response => Response.json({ error: { message: "This is only a trial." } }, { status: 400 });
  using provider = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: refuse });
  const written = Bun.TOML.parse(new TextDecoder().decode(readFileSync(file))) as Record<string, Section | undefined>;
  const config = {
    sandbox: written.sandbox,
    agents: withEach(written.agents, { fallback: undefined }),
    providers: withEach(written.providers, { base_url: provider.url.href, api_key_env: undefined }),
  };
  using root = scratchFolder(tmpdir(), "colibri-doctor-");
  const { client, stop } = await startScratchDaemon(root.path, config);
  const start = async (agent: string): Promise<string> => {
    // One with no provider has a key of its own, so it is asked nothing.
    const isMetered = agents[agent]?.provider !== undefined;
    await tryAgent(client, isMetered ? { agent, prompt: PROMPT, proof: "usage" } : { agent, proof: "idle" });
    return isMetered ? "It starts, and asks for its model" : "It starts";
  };
  return await Promise.all(local.map((agent) => checkOf(`harness of ${agent}`, start(agent)))).finally(stop);
}

/** Has each agent ask its real model for one word, under the budgets like any other call. */
export async function callModels(client: Client, names: string[]): Promise<SystemCheck[]> {
  const { agents } = await client.call("status");
  const real = agents.filter(({ name, harness }) => names.includes(name) && harness !== "test");
  const tie = cancelOnInterrupt(client);
  const ask = async (agent: string): Promise<string> => {
    const { costUsd } = await tryAgent(client, { agent, prompt: PROMPT, proof: "idle", tie });
    return `It answered${costUsd ? `, for ${formatCost(costUsd)}` : ""}`;
  };
  return Promise.all(real.map(({ name }) => checkOf(`model of ${name}`, ask(name))));
}
