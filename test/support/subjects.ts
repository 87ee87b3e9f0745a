import { join } from "node:path";
import { ConfigStore } from "../../src/ground/config/store.ts";
import { writeLifecycle } from "../../src/processes/daemon/lifecycle.ts";
import { createSubjects } from "../../src/processes/daemon/subjects.ts";
import { createCost } from "../../src/subjects/cost/cost.ts";
import { Gateway } from "../../src/subjects/gateway/gateway.ts";
import { createTasks } from "../../src/subjects/tasks/tasks.ts";
import { strictLog } from "./in-process.ts";

/** The daemon's subjects and lifecycle on a ledger, with no socket and no runners. None of them has been started. */
export function subjectsOn(home, ledger, clock) {
  const at = (name) => join(home, name);
  const paths = { state: home, configDirectory: home, config: at("config.toml"), socket: at("colibri.sock") };
  const ground = { ledger, clock, paths, config: new ConfigStore(paths.config), log: strictLog };
  const tasks = createTasks(ground, () => lifecycle);
  const cost = createCost(tasks);
  const { subjects } = createSubjects(tasks, new Gateway(ground), cost);
  const lifecycle = writeLifecycle(tasks, { ...subjects, system: { holds() {} }, awake: { reported() {} } });
  return { tasks, cost, subjects };
}
