import { cpSync, existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, relative } from "node:path";
import { isWithin } from "../../../ground/host/files.ts";
import { credentialsIn } from "../../../ground/host/secret-values.ts";
import type { Committed } from "../../../ground/project/committed.ts";
import type { SetupSpec } from "../../../ground/protocol/attempt-spec.ts";
import { clipStart } from "../../../ground/protocol/clip.ts";
import { type Attempt, failure } from "../attempt.ts";
import type { Box, Site } from "../box.ts";
import { runLogged, shell } from "../commands.ts";
import { operate } from "./operate.ts";

/** A shorter value is a setting, and searching for it would match files that hold no secret. */
const SHORTEST_SECRET = 8;

/** Lockfiles, manifests and package-manager settings, at any depth. */
const INSTALL_INPUTS = [
  /(^|\/)[^/]*([.-]lock(\.\w+)?|\.lockb|\.lockfile|shrinkwrap\.json)$/,
  /(^|\/)(package\.json|pnpm-workspace\.yaml|\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|\.nvmrc|\.node-version)$|\.patch$/,
  /(^|\/)((requirements|constraints)[^/]*\.(txt|in)|requirements\/[^/]+|pyproject\.toml|setup\.(py|cfg)|Pipfile)$/,
  /(^|\/)(go\.(mod|sum|work)|Cargo\.toml|Gemfile|composer\.json|mix\.exs|pom\.xml|[^/]*\.gradle(\.kts)?)$/,
  /(^|\/)(\.tool-versions|\.python-version|\.ruby-version|rust-toolchain(\.toml)?|environment\.ya?ml)$/,
];

/** A digest of what setup's result depends on in a commit, which includes submodules and any file that its command names. */
export function setupState(tree: Committed, setup: SetupSpec): string {
  const globs = setup.inputs.map((pattern) => new Bun.Glob(pattern));
  const named = new Set(setup.command.split(/[\s;&|()<>"'=]+/).map((word) => word.replace(/^\.\//, "")));
  if (named.has("make")) named.add("Makefile");
  // The command may first change to one of the directories that it names.
  for (const path of [...named].flatMap((directory) => [...named].map((word) => `${directory}/${word}`)))
    named.add(path);
  const matters = (path: string): boolean =>
    named.has(path) || INSTALL_INPUTS.some((pattern) => pattern.test(path)) || globs.some((glob) => glob.match(path));
  return Bun.SHA256.hash(
    JSON.stringify([[...tree.entries].filter(([path]) => matters(path)), [...tree.submodules]]),
    "hex",
  );
}

function credentialEnv(setup: SetupSpec): Record<string, string> {
  return Object.fromEntries(
    setup.env.map((name) => {
      const value = process.env[name];
      if (value) return [name, value];
      throw failure("setup_failed", `${name}, named in setup_env, is not set. Export it, and restart the daemon.`);
    }),
  );
}

/** Puts each credential file where a tool looks for it in the site's home, and gives those places. */
function lendFiles(setup: SetupSpec, site: Site): string[] {
  return setup.files.map((file) => {
    if (!existsSync(file)) throw failure("setup_failed", `${file}, named in setup_files, does not exist.`);
    const place = isWithin(file, homedir()) ? relative(homedir(), file) : basename(file);
    cpSync(file, join(site.home, place), { recursive: true, dereference: true });
    return place;
  });
}

/** Runs the repository's setup. It gets credentials only in a `trusted` site: one that holds no agent's work. */
export async function runSetup(
  attempt: Attempt,
  box: Box,
  site: Site,
  setup: SetupSpec,
  trusted: boolean,
): Promise<void> {
  attempt.emit({ type: "phase", phase: "setup" });
  const env = trusted ? credentialEnv(setup) : {};
  const files = trusted ? lendFiles(setup, site) : [];
  const given = [...Object.values(env), ...(trusted ? setup.files.flatMap(credentialsIn) : [])];
  const secrets = given.filter(({ length }) => length >= SHORTEST_SECRET);
  try {
    const { exitCode, output } = await runLogged(attempt, box, shell(setup.command), {
      site,
      env,
      secrets,
      noServices: true,
      atTop: true,
    });
    if (exitCode !== 0)
      throw failure("setup_failed", `Setup exited with code ${exitCode}: ${clipStart(output.trim(), 500)}`);
  } finally {
    if (files.length > 0) await operate(box, "removeFromHome", { paths: files }, { site });
    if (secrets.length > 0) {
      // Arguments would show to the machine's other users.
      const passed = Object.fromEntries(secrets.map((secret, index) => [`COLIBRI_SECRET_${index}`, secret]));
      const dropped = await operate(box, "removeHoldersOf", { variables: Object.keys(passed) }, { site, env: passed });
      const text = `Setup wrote a credential into these files, so they were removed: ${dropped.slice(0, 20).join(", ")}`;
      if (dropped.length > 0) attempt.emit({ type: "note", text });
    }
  }
}
