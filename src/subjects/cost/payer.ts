import { agentNamed } from "../../ground/config/agent-named.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import { type AgentSpec, withoutWindow } from "../../ground/protocol/agent-spec.ts";
import { describeProvider } from "../dispatch/agent-spec.ts";
import { candidateAround } from "../tasks/candidates.ts";
import { laneOf, type TaskRow, taskWithId } from "../tasks/row.ts";
import type { Why } from "../tasks/states.ts";
import type { Cost } from "./cost.ts";
import { isOnExtraUsage } from "./extra-usage.ts";
import type { ProviderRoute } from "./pauses.ts";
import { type ModelOffer, tariffOf } from "./tariff.ts";

/** Whose a model call is, and so which caps it counts against. */
export interface Payer {
  /** An agent's name, or what Colibri itself calls a model for. */
  agent: string;
  model: string;
  provider?: string;
  billing: "priced" | "unpriced" | "subscription";
  /** The top of the user's checkout. */
  repo?: string;
  /** The ids of its task and of that task's ancestors, nearest first. */
  family: string[];
  /** For a candidate or a subtask of one: the task that it is a try at, under which its spend is listed. */
  tryAt?: string;
}

export interface Billed {
  payer: Payer;
  /** Absent when a subscription pays. */
  offer?: ModelOffer;
}

type Origin = Pick<Payer, "repo" | "family" | "tryAt">;

export function originOf(reader: Reader, task: TaskRow): Origin {
  const family = [task.id];
  for (let id = task.parent; id; ) {
    family.push(id);
    id = taskWithId(reader, id)?.parent ?? null;
  }
  return { repo: laneOf(task).repo, family, tryAt: candidateAround(reader, task)?.parent ?? undefined };
}

type ModelChoice = Pick<AgentSpec, "name" | "model" | "provider">;

/** How an agent's calls are billed, or undefined if it makes none. `extra` is for a subscription's call whose billing is known. */
export function billingOf(cost: Cost, choice: ModelChoice, origin: Origin, extra?: boolean): Billed | undefined {
  const { name, provider } = choice;
  const { model } = routeOf(choice);
  if (!provider || !model) return undefined;
  const { ledger, clock } = cost.tasks;
  const isCovered = provider.subscription && !(extra ?? isOnExtraUsage(ledger, routeOf(choice), clock.now()));
  const offer = isCovered ? undefined : { model, baseUrl: provider.baseUrl };
  const billing = !offer ? "subscription" : tariffOf(cost, offer) ? "priced" : "unpriced";
  return { payer: { agent: name, model, provider: provider.name, billing, ...origin }, offer };
}

/** The model and provider that an agent would start with now. `asked` is what its task names in their place. */
export function choiceOf(cost: Cost, name: string, asked: { model?: string; provider?: string } = {}): ModelChoice {
  const config = cost.tasks.config.current;
  const agent = agentNamed(config, name);
  return {
    name,
    model: asked.model ?? agent?.models[cost.mode] ?? agent?.model,
    provider: describeProvider(config, asked.provider ?? agent?.provider),
  };
}

/** Why an agent can make no call from this machine, if the daemon's environment lacks its key. */
export function lackOfKey({ name, provider }: ModelChoice): Why | undefined {
  const variable = provider?.apiKeyEnv;
  if (!variable || process.env[variable]?.trim()) return undefined;
  return {
    reason: "no_key",
    detail: `Agent ${name} has no key, since ${variable} is not set. Export it, and restart the daemon.`,
  };
}

export const routeOf = ({ provider, model = "" }: ModelChoice): ProviderRoute => ({
  provider: provider?.name,
  model: withoutWindow(model),
});
