import { existsSync, realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { Ground } from "../../ground/ledger/subject.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import { liveAttemptOf } from "../tasks/attempt-row.ts";
import { isApart } from "../tasks/candidates.ts";
import { laneOf, type TaskRow, taskByNo } from "../tasks/row.ts";
import { RECORDS, type RecordRow } from "./rows.ts";

export const GLOBAL = "global";
const REPO = "repo:";
const AGENT = "agent:";

/** Who is asking. Nothing here comes from the request. */
export interface Actor {
  author: string;
  /** Set for an agent. */
  task?: string;
  /** All that an agent may see, its default first. An operator sees every scope. */
  scopes?: string[];
}

export const isAgent = (author: string): boolean => author.startsWith(AGENT);

export const ownScopeOf = (candidate: string): string => `candidate:${candidate}`;

/** The scopes of a task's agent, the one where its notes belong first. */
export function scopesOf(task: TaskRow, agent: string): [string, ...string[]] {
  const { repo } = laneOf(task);
  // What a candidate notes is its own until it is chosen.
  if (isApart(task)) return [ownScopeOf(task.id), REPO + repo, AGENT + agent, GLOBAL];
  return repo === undefined ? [AGENT + agent, GLOBAL] : [REPO + repo, AGENT + agent, GLOBAL];
}

export function actorOf({ ledger }: Ground, caller: Caller): Actor {
  if (caller.attempt === undefined) return { author: caller.name };
  const attempt = liveAttemptOf(ledger, caller);
  const task = taskByNo(ledger, attempt.task);
  return { author: AGENT + attempt.agent, task: task.id, scopes: scopesOf(task, attempt.agent) };
}

/** The scope that a name means to this actor. A repository has one scope, however it is spelled. */
export function resolveScope({ config }: Ground, { scopes }: Actor, name?: string): string {
  if (name === undefined) return scopes?.[0] ?? GLOBAL;
  const scope = name.normalize("NFC");
  if (scopes) {
    const own = scopes.find((candidate) => candidate === name || candidate.startsWith(`${scope}:`));
    if (own) return own;
    const names = scopes.map((candidate) => candidate.split(":")[0]).join(", ");
    throw new ColibriError("FORBIDDEN", `The scope ${name} is not one of yours, which are: ${names}.`);
  }
  if (!scope.startsWith(REPO)) return scope;
  const { repos } = config.current;
  const given = name.slice(REPO.length);
  const path = (Object.hasOwn(repos, given) && repos[given]?.path) || given;
  return isAbsolute(path) && existsSync(path) ? REPO + realpathSync(path) : REPO + path;
}

/** Where a note goes. An agent's stays with its repository, since other repositories' agents are given the wider scopes. */
export function scopeToWrite(ground: Ground, actor: Actor, name?: string): string {
  const named = resolveScope(ground, actor, name);
  return actor.scopes?.[0] ?? named;
}

/** Finds a record by its id or a unique prefix. To an agent, those outside its scopes do not exist. */
export function findRecord({ ledger }: Ground, { scopes }: Actor, idOrPrefix: string): RecordRow {
  const [row, other] = ledger.all<RecordRow>(
    `${RECORDS} WHERE id >= ?1 AND id < ?1 || '~' AND (?2 IS NULL OR +scope IN (SELECT value FROM json_each(?2))) LIMIT 2`,
    idOrPrefix.trim().toLowerCase(),
    scopes ? JSON.stringify(scopes) : null,
  );
  if (!row) throw new ColibriError("NOT_FOUND", `No record has the id ${idOrPrefix}. Recall gives the ids.`);
  if (other) {
    throw new ColibriError("AMBIGUOUS_ID", `${idOrPrefix} fits both ${row.id} and ${other.id}. Give more of the id.`);
  }
  return row;
}

/** Agents may replace each other's notes in the scope that they write to, but not the operator's or Colibri's. */
export const mayReplace = (actor: Actor, row: Pick<RecordRow, "author" | "scope">): boolean =>
  actor.task === undefined || (isAgent(row.author) && row.scope === actor.scopes?.[0]);
