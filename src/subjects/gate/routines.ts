import { expandHome } from "../../ground/config/paths.ts";
import type { Config } from "../../ground/config/schema.ts";
import { PLACEHOLDER } from "../../ground/config/sections/gate.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { RoutineRun } from "../../ground/protocol/methods/gate.ts";
import { intakeDraft } from "../intake/drafts.ts";
import type { Draft } from "../tasks/submit.ts";
import type { Tasks } from "../tasks/tasks.ts";

/** A routine's argv. Throws unless each parameter has one of its listed values; one with a single value may be left out. */
export function routineCommand(config: Config, name: string, given: Record<string, string> = {}): string[] {
  const routine = Object.hasOwn(config.routines, name) ? config.routines[name] : undefined;
  if (!routine) {
    const known = Object.keys(config.routines).join(", ") || "none";
    throw new ColibriError("NOT_FOUND", `There is no routine named ${name}. Configured routines: ${known}.`);
  }
  const refuse = (why: string): never => {
    throw new ColibriError("INVALID_PARAMS", `Routine ${name} ${why}.`);
  };
  const unknown = Object.keys(given).find((param) => !Object.hasOwn(routine.params, param));
  if (unknown !== undefined)
    refuse(`has no parameter ${unknown}. It has: ${Object.keys(routine.params).join(", ") || "none"}`);
  const values = new Map(
    Object.entries(routine.params).map(([param, allowed]) => {
      const value = Object.hasOwn(given, param) ? given[param] : allowed.length === 1 ? allowed[0] : undefined;
      return [
        param,
        allowed.find((one) => one === value) ?? refuse(`needs ${param} to be one of: ${allowed.join(", ")}`),
      ];
    }),
  );
  return routine.command.map((word) => word.replace(PLACEHOLDER, (_, param: string) => values.get(param) ?? ""));
}

/** A task that runs a routine, for `submit`. It waits there until the gate has passed its command. */
export async function routineDraft(tasks: Tasks, { name, params = {}, repo, ...rest }: RoutineRun): Promise<Draft> {
  const config = tasks.config.current;
  const command = routineCommand(config, name, params);
  const title = [name, ...Object.entries(params).map(([param, value]) => `${param}=${value}`)].join(" ");
  const where = repo ?? config.routines[name]?.repo;
  const draft = await intakeDraft(tasks, {
    ...rest,
    title: `Routine ${title}`,
    command,
    repo: where && expandHome(where),
  });
  return { ...draft, request: { ...draft.request, routine: { name } } };
}
