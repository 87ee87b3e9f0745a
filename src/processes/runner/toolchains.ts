import { existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { entriesOf } from "../../ground/host/entries.ts";
import { isWithin } from "../../ground/host/files.ts";

/** The parts of an installation prefix that hold programs and their data, and never settings or credentials. */
const PREFIX_PARTS = ["lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"];

const SYSTEM = /^\/(usr|s?bin|nix|opt|snap)(\/|$)/;

/** A version manager or installer under home: when `onPath` is on PATH, it also needs `parts` and `env`. */
interface Manager {
  onPath: RegExp;
  /** Relative to the directory that `onPath` captures. */
  parts: string[];
  env?: Record<string, string>;
}

const MANAGERS: Manager[] = [
  {
    onPath: /^(.*\/\.?pyenv)\/(shims|bin)$/,
    parts: ["bin", "shims", "libexec", "plugins", "pyenv.d", "versions", "version"],
    env: { PYENV_ROOT: "." },
  },
  {
    onPath: /^(.*\/\.?(?:rb|nod|go|j)env)\/(shims|bin)$/,
    parts: ["bin", "shims", "libexec", "plugins", "rbenv.d", "nodenv.d", "versions", "version"],
  },
  {
    onPath: /^(.*)\/\.cargo\/bin$/,
    parts: [".rustup/toolchains", ".rustup/settings.toml", ".rustup/update-hashes"],
    env: { RUSTUP_HOME: ".rustup" },
  },
  { onPath: /^(.*\/\.asdf)\/(shims|bin)$/, parts: ["bin", "lib", "installs", "plugins"], env: { ASDF_DATA_DIR: "." } },
  { onPath: /^(.*\/mise)\/(shims|installs\/.*)$/, parts: ["installs"], env: { MISE_DATA_DIR: "." } },
  { onPath: /^(.*\/\.volta)\/bin$/, parts: ["tools", "layout.v4"], env: { VOLTA_HOME: "." } },
  { onPath: /^(.*\/node_modules)\/\.bin$/, parts: ["."] },
  { onPath: /^(.*\/\.bun)\/bin$/, parts: ["install/global/node_modules"] },
  {
    onPath: /^(.*\/\.local)\/bin$/,
    parts: ["lib", "pipx/venvs", "share/pipx/venvs", "share/uv/tools", "share/uv/python"],
  },
  { onPath: /^(.*\/(?:\.linuxbrew|homebrew))\/s?bin$/, parts: ["Cellar", "opt"] },
];

/** Where a company's own certificate authorities are named. Without them no install works behind its proxy. */
const TRUST_VARIABLES = [
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "NODE_EXTRA_CA_CERTS",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "PIP_CERT",
  "GIT_SSL_CAINFO",
  "CARGO_HTTP_CAINFO",
];

export interface Toolchains {
  path: string;
  mounts: string[];
  /** What lies among a user's own programs and is none. */
  hidden: string[];
  env: Record<string, string>;
}

/** Notes, keys and settings collect in a directory such as `~/bin`. A folder stays if a program's link leads into it. */
function strangersIn(directory: string): string[] {
  const paths = entriesOf(directory).map((name) => join(directory, name));
  const isProgram = (path: string): boolean => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return !!stats?.isFile() && (stats.mode & 0o111) !== 0;
  };
  const programs = paths.filter(isProgram).map((path) => realpathSync(path));
  const isStranger = (path: string): boolean =>
    !lstatSync(path).isSymbolicLink() && !programs.some((program) => isWithin(program, realpathSync(path)));
  return paths.filter(isStranger).filter((path) => !/\.(jar|so(\.\d+)*|dylib)$/.test(path));
}

/**
 * What the sandbox needs for the programs on the user's PATH to work. An entry that would show a hidden path, or all
 * of home, is left out.
 */
export function findToolchains(searchPath: string, hidden: string[]): Toolchains {
  const home = homedir();
  const isShowable = (path: string): boolean =>
    !isWithin(home, path) && path !== "/tmp" && !hidden.some((secret) => isWithin(path, secret)) && existsSync(path);
  const entries = new Set(
    searchPath
      .split(delimiter)
      .filter(isAbsolute)
      .map((entry) => resolve(entry))
      .filter(isShowable),
  );

  const isInstalled = (entry: string): boolean =>
    SYSTEM.test(entry) ||
    (!entry.endsWith("/.local/bin") &&
      (MANAGERS.some(({ onPath }) => onPath.test(entry)) ||
        (!isWithin(home, dirname(entry)) && basename(entry) === "bin" && existsSync(join(entry, "../lib")))));

  const mounts = [...entries];
  const env: Record<string, string> = {};
  for (const entry of entries) {
    const prefix = dirname(entry);
    // `~/.local/share` is where programs keep their users' data.
    if (basename(entry) === "bin" && !isWithin(home, prefix) && basename(prefix) !== ".local") {
      mounts.push(...PREFIX_PARTS.map((part) => join(prefix, part)));
    }
    for (const manager of MANAGERS) {
      const root = manager.onPath.exec(entry)?.[1];
      if (root === undefined) continue;
      mounts.push(...manager.parts.map((part) => join(root, part)));
      for (const [name, part] of Object.entries(manager.env ?? {})) env[name] = join(root, part);
    }
  }
  for (const name of TRUST_VARIABLES) {
    const path = process.env[name];
    if (!path || !isAbsolute(path) || !isShowable(path)) continue;
    env[name] = path;
    mounts.push(path);
  }
  const shown = [...new Set(mounts)].filter(isShowable);
  const strangers = [...entries]
    .filter((entry) => !isInstalled(entry))
    .flatMap(strangersIn)
    .filter((path) => !shown.includes(path));
  return { path: [...entries].join(delimiter), mounts: shown, hidden: strangers, env };
}
