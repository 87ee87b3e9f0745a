import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { shellLine } from "../../../ground/host/shell-quoting.ts";
import type { Fields, Project, Runnable } from "../../../ground/project/project.ts";
import { defuse, readProject } from "../../../ground/project/readers.ts";
import { PROJECT } from "../box.ts";
import { committedAt } from "../workspace/clone.ts";
import type { HarnessContext } from "./harness.ts";
import type { Trusted } from "./hook/trusted.ts";

/** What a harness is given of its repository and its operator. Paths are as the sandbox sees them. */
export interface Equipment {
  project?: Project;
  /** A read-only copy of the project's files, as they are in the commit that the task was submitted on. */
  root: string;
  /** The trusted hooks by event, and servers by name, as the repository words them. */
  hooks: Record<string, Fields[]>;
  servers: Record<string, Fields>;
  extensions: string[];
  /** The directories of the operator's own skills. */
  skills: string[];
}

const TRUSTED = "trusted";

/** Puts the operator's skills in `folder` of the copy, but for those that the repository has one of the same name for. */
async function provideSkills({ attempt, box }: HarnessContext, folder: string, project?: Project): Promise<string[]> {
  // They are on the daemon's machine. An agent elsewhere reads them through its tools.
  if (attempt.spec.place) return [];
  const { skills } = await attempt.daemon.call("skill.own");
  const free = skills.filter(({ name }) => !project?.files.has(`${folder}/${name}/SKILL.md`));
  return free.map(({ name, path, files }) => {
    const place = join(PROJECT, folder, name);
    box.provide("control", join(place, "SKILL.md"), defuse(readFileSync(join(path, "SKILL.md"), "utf8")).text);
    for (const file of files) {
      box.provide("control", join(place, file), readFileSync(join(path, file)), statSync(join(path, file)).mode);
    }
    return join(box.places.control, place);
  });
}

export async function equip(context: HarnessContext, skillFolder = "skills"): Promise<Equipment> {
  const { attempt, box, guard, emit } = context;
  const { repo, agent } = attempt.spec;
  const project = repo && (await readProject(agent.harness, await committedAt(repo, repo.base), repo.directory));
  for (const [path, { bytes, executable }] of project?.files ?? []) {
    box.provide("control", join(PROJECT, path), bytes, executable ? 0o755 : 0o644);
  }
  const root = box.project;
  const skills = await provideSkills(context, skillFolder, project);
  const equipment: Equipment = { project, root, hooks: {}, servers: {}, extensions: [], skills };

  const runnables = project?.runnables ?? [];
  const isTrusted = ({ digest }: Runnable): boolean => agent.trust?.includes(digest) === true;
  // They are kept apart from the files that the harness reads by itself.
  const named = [...new Map(runnables.filter(isTrusted).flatMap(({ files }) => [...files]))];
  const contents = (await project?.tree.read(named.map(([, { oid }]) => oid))) ?? [];
  for (const [index, [path, { executable }]] of named.entries()) {
    box.provide("control", join(TRUSTED, path), contents[index] ?? "", executable ? 0o755 : 0o644);
  }
  const copy = join(box.places.control, TRUSTED);

  const wrapped = ({ kind, files, directory }: Runnable, argv: unknown[]): string[] => {
    const { workspace } = box.places;
    const trusted: Trusted = { hook: kind === "hook", paths: [...files.keys()], copy, workspace, directory };
    return ["hook", "trusted", JSON.stringify(trusted), ...argv.map(String)];
  };
  const untrusted: string[] = [];
  for (const runnable of runnables) {
    const { kind, name } = runnable;
    const { command, args, matcher, ...rest } = runnable.definition;
    const argv = [command, args ?? []].flat();
    if (!isTrusted(runnable)) {
      untrusted.push(`${kind} ${name}`);
    } else if (kind === "extension") {
      equipment.extensions.push(join(copy, name));
    } else if (kind === "hook") {
      const line = shellLine([box.places.self, ...wrapped(runnable, args ? argv : [box.shell, "-c", command])]);
      equipment.hooks[name] ??= [];
      equipment.hooks[name].push({ matcher, hooks: [command ? { ...rest, command: line } : rest] });
    } else {
      equipment.servers[name] = command ? { ...rest, command: box.places.self, args: wrapped(runnable, argv) } : rest;
      if (command) guard.trustServer(name);
    }
  }
  const text = `Not trusted, and so left out: ${untrusted.join(", ")}. See: colibri doctor --repo`;
  if (untrusted.length > 0 && attempt.spec.number === 1) emit({ type: "note", text });
  return equipment;
}
