import type { Subject } from "../../ground/ledger/subject.ts";
import type { Tasks } from "../tasks/tasks.ts";
import type { Skills } from "./skills.ts";

export function skillSubject(tasks: Tasks): Subject {
  let loaded: Promise<Skills> | undefined;
  const skills = (): Promise<Skills> => {
    loaded ??= import("./skills.ts").then(({ Skills }) => new Skills(tasks));
    return loaded;
  };
  return {
    handlers: {
      "skill.list": { read: async () => (await skills()).list() },
      "skill.search": { read: async (params, caller) => (await skills()).search(params, caller) },
      "skill.get": { read: async (params, caller) => (await skills()).get(params, caller) },
      "forge.read": { read: async (params, caller) => (await import("./forge.ts")).readForge(tasks, params, caller) },
      "skill.own": { read: async () => (await skills()).own() },
      "tool.list": { read: async (_params, caller) => (await skills()).tools(caller) },
    },
  };
}
