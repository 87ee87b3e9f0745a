// What an agent's plan must be like before its user is shown it.

import { posix } from "node:path";
import type { PlanSpec } from "../protocol/attempt-spec.ts";
import { clipEnd } from "../protocol/clip.ts";
import type { DraftedPlan } from "../protocol/drafted-plan.ts";
import type { Plan } from "../protocol/task.ts";
import { inOrder } from "./order.ts";
import { readPlan } from "./read.ts";

export const MOST_DRAFTED = 50;
const MOST_LENGTH = 200_000;
const MOST_NAMED = 10;
const KEYS = new Set(["name", "title", "description", "dependsOn", "verify", "files"]);

type Written = Plan["tasks"][number];
type Drafted = DraftedPlan["tasks"][number];

type UsersCheck = PlanSpec["check"];

const isOutside = (path: string): boolean => posix.isAbsolute(path) || /^\.\.(\/|$)/.test(posix.normalize(path));

function faultsOf(task: Written, names: Set<string | undefined>, check: UsersCheck): string[] {
  const { name, description, dependsOn = [], verify, files = [] } = task;
  const faults = [
    ...Object.keys(task).flatMap((key) => (KEYS.has(key) ? [] : `it sets ${key}, which is for the operator to choose`)),
    name === undefined && "it has no name",
    !description?.trim() && "it has no description",
    verify === undefined && !check && "it has no verify",
    files.length === 0 && "it lists no files",
    ...files.filter(isOutside).map((path) => `${path} is not a path from the top of the repository`),
    ...dependsOn.filter((one) => !names.has(one)).map((one) => `it depends on ${one}, which is no name in the plan`),
  ];
  return faults.flatMap((fault) => (fault ? `${JSON.stringify(clipEnd(name ?? task.title, 80))}: ${fault}.` : []));
}

const grouped = (shell: string): string => (/[;|&#\n]/.test(shell.replaceAll("&&", "")) ? `(\n${shell}\n)` : shell);

/** A planner may add to the user's check, and never narrow it. */
function checkOf(own: string | undefined, check: UsersCheck): string | undefined {
  if (!check) return own;
  const further = own?.startsWith(`${check.command} && `) ? own.slice(`${check.command} && `.length) : own;
  if (further === undefined || further === check.command) return check.inherited ? undefined : check.command;
  return `${grouped(check.command)} && ${grouped(further)}`;
}

/** `tasks` come after those that they depend on. */
function overlapsIn(tasks: Drafted[]): string[] {
  const beneath = new Map<string, Set<string>>();
  const overlaps: string[] = [];
  for (const [index, { name, dependsOn = [], files }] of tasks.entries()) {
    const earlier = new Set(dependsOn.flatMap((one) => [one, ...(beneath.get(one) ?? [])]));
    beneath.set(name, earlier);
    const own = new Set(files);
    for (const other of tasks.slice(0, index).filter((one) => !earlier.has(one.name))) {
      const shared = other.files.filter((path) => own.has(path)).join(", ");
      if (shared) overlaps.push(`${other.name} and ${name} may run at once, and both touch ${clipEnd(shared, 200)}.`);
    }
  }
  return overlaps.slice(0, MOST_NAMED);
}

/** Reads the plan file that an agent wrote, and throws all that is wrong with it. */
export function readDraft(text: string, name: string, check: UsersCheck): DraftedPlan {
  if (text.length > MOST_LENGTH) throw new Error(`A plan may have at most ${MOST_LENGTH} characters.`);
  const { tasks: written } = readPlan({ text, name, locate: (repo) => repo });
  if (written.length === 0 || written.length > MOST_DRAFTED)
    throw new Error(`A plan must have from 1 to ${MOST_DRAFTED} tasks, and this has ${written.length}.`);
  const names = new Set(written.map((task) => task.name));
  const faults = written.flatMap((task) => faultsOf(task, names, check));
  if (faults.length > 0) throw new Error(faults.slice(0, MOST_NAMED).join("\n"));
  const tasks = inOrder(written).map(
    ({ name = "", title, description = "", dependsOn, verify, files = [] }): Drafted => ({
      ...{ name, title, description },
      dependsOn: dependsOn?.length ? dependsOn : undefined,
      verify: checkOf(verify?.trim(), check),
      files: [...new Set(files.map((path) => posix.normalize(path)))],
    }),
  );
  return { tasks, warnings: overlapsIn(tasks) };
}
