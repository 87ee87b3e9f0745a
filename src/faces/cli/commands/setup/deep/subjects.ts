import type { Config } from "../../../../../ground/config/schema.ts";
import { type Agent, APIS_OF, type Provider } from "../../../../../ground/config/sections/agents.ts";
import { run } from "../../../../../ground/host/run.ts";
import { SELF } from "../../../../../ground/host/self.ts";
import { HARNESSES } from "../../../../../processes/runner/harnesses/table.ts";
import { locateProgram } from "../../../../../processes/runner/programs.ts";

const VERSION_WAIT_MS = 15_000;

/** One installed harness, as the operator starts it. */
export interface TriedHarness {
  name: string;
  api: Provider["api"];
  agent: Pick<Agent, "harness"> & Partial<Pick<Agent, "command" | "env" | "mounts" | "sandbox" | "model">>;
}

/** Each different way in which the config starts a harness here, and each other harness that is on PATH. */
export function subjectsOf({ agents, providers }: Config): TriedHarness[] {
  const configured = Object.entries(agents).flatMap(([name, agent]): TriedHarness[] => {
    const { harness, command, env, mounts, sandbox, model, placement } = agent;
    // One with no provider would call a model of its own.
    const api = providers[agent.provider ?? ""]?.api;
    if (!api || harness === "test" || placement === "node" || placement === "nomad") return [];
    // An ACP agent's own settings may name its model.
    return [{ name, api, agent: { harness, command, env, mounts, sandbox, ...(harness === "acp" && { model }) } }];
  });
  const distinct = Map.groupBy(configured, ({ api, agent }) => JSON.stringify([api, agent])).values();
  const others = Object.entries(HARNESSES).flatMap(([harness, { program }]): TriedHarness[] => {
    if (!program || !Bun.which(program) || configured.some(({ agent }) => agent.harness === harness)) return [];
    const api = APIS_OF[harness]?.[0] ?? "openai-chat";
    return [{ name: harness, api, agent: { harness: harness as Agent["harness"] } }];
  });
  return [...distinct.flatMap((alike) => alike.slice(0, 1)), ...others];
}

/** Asks the program, with a home of its own and none of the operator's variables. */
export async function versionOf({ agent }: TriedHarness, home: string): Promise<string> {
  const { PATH } = process.env;
  const [name = "", ...args] = agent.command ?? [agent.harness];
  const { path } = locateProgram(name, PATH);
  const isScript = /\.m?js$/.test(path);
  const { stdout } = await run([...(isScript ? [SELF] : []), path, ...args, "--version"], {
    cwd: home,
    env: { PATH, HOME: home, ...(isScript && { BUN_BE_BUN: "1" }) },
    timeoutMs: VERSION_WAIT_MS,
  });
  return /\d+\.\d+\.\d+/.exec(stdout)?.[0] ?? "of unknown version";
}
