import { realpathSync } from "node:fs";
import { hostname, machine, release, type } from "node:os";
import type { Inventory } from "../protocol/methods/operations.ts";
import { run } from "./run.ts";
import { ownEnv, SELF, VERSION } from "./self.ts";

const PROBE_TIMEOUT_MS = 10_000;
const PACKAGE_MANAGERS = ["pkg", "apt", "dnf", "brew", "pacman", "apk", "zypper"];
const TOOLS = [
  "git",
  "node",
  "npm",
  "bun",
  "python3",
  "cargo",
  "go",
  "java",
  "make",
  "cc",
  "ffmpeg",
  "blender",
  "ollama",
];

/** The capabilities that a machine has by its system and its processor. */
export const PLATFORM: string[] = [process.platform === "darwin" ? "macos" : process.platform, process.arch];

const which = (program: string): string | null => Bun.which(program, { PATH: process.env.PATH ?? "" });

/** The capabilities that the programs on PATH stand for. No program is run. */
export function probeCapabilities(): string[] {
  return [...TOOLS.filter(which), ...(["llama-server", "llama-cli"].some(which) ? ["llama.cpp"] : [])];
}

/** With `onOwnBun`, a script runs as the runner would run it, whatever Node this machine has. */
async function firstLine([program = "", ...args]: string[], onOwnBun = false): Promise<string | null> {
  const path = which(program);
  if (!path) return null;
  const bun = onOwnBun && /\.m?js$/.test(realpathSync(path));
  const env = { ...ownEnv(), BUN_BE_BUN: bun ? "1" : undefined };
  const options = { cwd: "/", env, timeoutMs: PROBE_TIMEOUT_MS, maxBytes: 65_536 };
  const ran = await run(bun ? [SELF, path, ...args] : [path, ...args], options).catch(() => undefined);
  return ran?.exitCode === 0 ? ((ran.stdout || ran.stderr).trim().split("\n")[0] ?? null) : null;
}

/** `commandOf` gives the argv with which a harness is configured, if it is. */
export async function takeInventory(
  commandOf: (harness: string) => string[] | undefined,
): Promise<Omit<Inventory, "capabilities">> {
  const { COLIBRI_HOST, HOSTNAME, PI_BIN, ZOT_BIN } = process.env;
  const version = (name: string, path?: string): Promise<string | null> =>
    firstLine([...(path ? [path] : (commandOf(name) ?? [name])), "--version"], name === "pi");
  const [node, npm, prefix, pi, zot, claude, codex, git] = await Promise.all([
    version("node"),
    version("npm"),
    firstLine(["npm", "prefix", "--global"]),
    version("pi", PI_BIN),
    version("zot", ZOT_BIN),
    version("claude"),
    version("codex"),
    version("git"),
  ]);
  return {
    schema: "clawdie.runtime-version-inventory.v1",
    host: COLIBRI_HOST || HOSTNAME || hostname() || "unknown",
    os: `${type()} ${release()} ${machine()}`,
    node,
    npm,
    npm_prefix: prefix,
    package_manager: PACKAGE_MANAGERS.find(which) ?? null,
    pi,
    zot,
    claude,
    codex,
    git,
    colibri: VERSION,
  };
}
