import { realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, normalize } from "node:path";
import { agentNamed } from "../../ground/config/agent-named.ts";
import type { Config } from "../../ground/config/schema.ts";
import type { Agent } from "../../ground/config/sections/agents.ts";
import { SELF } from "../../ground/host/self.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";

const TEST_AGENT = "colibri-test-agent";
/** Programs that run whatever they are given, so that allowing one would allow any agent. */
const INTERPRETER = /^(bunx?|node(js)?|npx|deno|tsx|python[\d.]*|uvx?|pipx|ruby|perl|java|env|(ba|da|z|k)?sh)(\.exe)?$/;

const isFile = (word: string): boolean => isAbsolute(word) && !!statSync(word, { throwIfNoEntry: false })?.isFile();

/** The paths that name an agent's own program. Links are not followed, since one binary may be many programs. */
function programsOf({ harness, command }: Agent): string[] {
  if (harness === "test" && !command) {
    const linked = Bun.which(TEST_AGENT);
    return [join(dirname(SELF), TEST_AGENT), ...(linked && realpathSync(linked) === SELF ? [linked] : [])];
  }
  const [name = harness, ...words] = command ?? [];
  const first = isAbsolute(name) ? name : Bun.which(name);
  const own = [first, ...words.filter(isFile)].find((path) => path === null || !INTERPRETER.test(basename(path)));
  return own ? [normalize(own)] : [];
}

/** With no list, every agent is allowed. An empty list allows none. */
export function requireAllowed(config: Config, name: string, allowed: string[] | undefined): void {
  if (!allowed) return;
  const agent = agentNamed(config, name);
  const programs = agent ? programsOf(agent) : [];
  if (allowed.some((path) => programs.includes(normalize(path)))) return;
  const why = programs[0] ? `runs ${programs[0]}, which is not` : "has no program of its own that could be";
  throw new ColibriError("FORBIDDEN", `Agent ${name} ${why} on the spawn allowlist.`);
}
