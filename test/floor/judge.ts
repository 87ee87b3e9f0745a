import { ownPaths } from "../../src/subjects/gate/floor/places.ts";
import { loadPolicy } from "../../src/subjects/gate/floor/policy.ts";
import { effectsOf } from "../../src/subjects/gate/floor/tools.ts";

// Every command in this suite is text to classify. None is run.

const own = ownPaths({ configDirectory: "/srv/hive", state: "/srv/hive", socket: "/srv/hive/colibri.sock" });
const builtIn = await loadPolicy([], ["packages.example.com"]);

export function judgeTool(tool, input, { policy = builtIn, ...given } = {}) {
  const scene = { workspace: "/project", disposable: true, ...given };
  return policy.judgeEffects(effectsOf({ tool, input }, scene, own), { ...scene, tool });
}

export const judge = (command, scene) => judgeTool("bash", { command }, scene);

/** One command a line, with ⏎ for a line break inside one. */
export const commands = ({ raw }) =>
  raw[0]
    .replace(/\\([`{])/g, "$1")
    .split("\n")
    .map((line) => line.trim().replace(/⏎|\\u23CE/gi, "\n"))
    .filter(Boolean);
