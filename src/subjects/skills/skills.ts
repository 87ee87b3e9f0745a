import { join, normalize } from "node:path";
import { repoConfig } from "../../ground/config/repo-config.ts";
import type { Caller } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { AgentTool } from "../../ground/protocol/methods/skills.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { liveAttemptOf, taskOfCaller } from "../tasks/attempt-row.ts";
import { laneOf, requestOf } from "../tasks/row.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { agentTools } from "./agent-tools.ts";
import { Catalog, type Entry } from "./catalog.ts";
import { filesOf, readText } from "./files.ts";
import { mayReadForge } from "./forge.ts";
import { rank } from "./ranking.ts";

const FOR_REVIEWERS = new Set<string>(["skill.search", "skill.get", "memory.recall", "forge.read"]);

/** The catalog, as each caller may see it. */
export class Skills {
  private readonly catalog: Catalog;
  private readonly tasks: Tasks;

  constructor(tasks: Tasks) {
    this.tasks = tasks;
    this.catalog = new Catalog(tasks);
  }

  list(): Result<"skill.list"> {
    const { entries, problems } = this.catalog.scan();
    return { skills: entries.map(({ skill }) => skill).sort((a, b) => a.name.localeCompare(b.name)), problems };
  }

  search({ query, repo, limit }: ParsedParams<"skill.search">, caller: Caller): Result<"skill.search"> {
    const best = rank(this.visibleTo(caller, repo), query).slice(0, limit);
    return { skills: best.map((entry) => shownTo(caller, entry)) };
  }

  get({ name, repo, file }: ParsedParams<"skill.get">, caller: Caller): Result<"skill.get"> {
    const visible = this.visibleTo(caller, repo);
    const entry = visible.find(({ skill }) => skill.name === name.normalize("NFKC"));
    if (!entry) {
      const nearest = rank(visible, name)[0]?.skill.name;
      const next = nearest ? `The nearest is ${nearest}.` : "Search the skills for its name.";
      throw new ColibriError("NOT_FOUND", `There is no skill named ${name}. ${next}`);
    }
    const { path } = entry.skill;
    const files = path === undefined ? [] : filesOf(path);
    const skill = shownTo(caller, entry);
    if (file === undefined || normalize(file) === "SKILL.md") return { skill, text: entry.file.body, files };
    if (path !== undefined && files.includes(normalize(file))) {
      return { skill, text: readText(join(path, file), path), files };
    }
    throw new ColibriError("NOT_FOUND", `${name} has no file ${file}. It has: ${files.join(", ") || "none"}.`);
  }

  own(): Result<"skill.own"> {
    const skills = this.catalog.offered(undefined).map(({ skill }) => skill);
    return { skills: skills.flatMap(({ name, path }) => (path ? { name, path, files: filesOf(path) } : [])) };
  }

  tools(caller: Caller): Result<"tool.list"> {
    const task = taskOfCaller(this.tasks.ledger, caller);
    // The built-in skills are for whoever operates Colibri.
    const own = this.visibleTo(caller).filter(({ skill }) => skill.path !== undefined);
    const skills = [...new Set([...rank(own, task.title), ...own])].map(({ skill }) => skill);
    const tools = agentTools(this.tasks.config.current, task.agent ?? "", skills, mayReadForge(this.tasks, task));
    const reviews = liveAttemptOf(this.tasks.ledger, caller).role === "review";
    const isUseful = ({ method }: AgentTool): boolean =>
      reviews ? FOR_REVIEWERS.has(method) : !(requestOf(task).plans && method.startsWith("subtask."));
    return { tools: tools.filter(isUseful) };
  }

  /** An agent has its own repository's skills, whichever it asks for. */
  private visibleTo(caller: Caller, repo?: string): Entry[] {
    const config = this.tasks.config.current;
    const task = caller.attempt && taskOfCaller(this.tasks.ledger, caller);
    if (task) return this.catalog.offered(repoConfig(config, laneOf(task).repo, requestOf(task).directory)?.name);
    if (repo === undefined || Object.hasOwn(config.repos, repo)) return this.catalog.offered(repo);
    throw new ColibriError("NOT_FOUND", `There is no repository named ${repo} under [repos] in the config.`);
  }
}

/** A host path means nothing in a sandbox. */
function shownTo(caller: Caller, { skill }: Entry): Entry["skill"] {
  return caller.attempt ? { ...skill, path: undefined } : skill;
}
