import { byName } from "../shell/options.ts";
import { ARCHIVERS } from "./archives.ts";
import { BUILDERS } from "./builders.ts";
import { FILES } from "./files.ts";
import { FILTERS } from "./filters.ts";
import { FINDERS } from "./find.ts";
import { GIT, git } from "./git.ts";
import { INTERPRETERS } from "./interpreters.ts";
import { NETWORK } from "./network.ts";
import { PACKAGES } from "./packages.ts";
import { PATCHERS } from "./patch.ts";
import { PRINTERS } from "./printers.ts";
import type { Program } from "./program.ts";
import { REMOTE } from "./remote.ts";
import { SYSTEM } from "./system.ts";
import { WRAPPERS } from "./wrappers.ts";

export const TABLES = [
  ARCHIVERS,
  BUILDERS,
  FILES,
  FILTERS,
  FINDERS,
  GIT,
  INTERPRETERS,
  NETWORK,
  PACKAGES,
  PATCHERS,
  PRINTERS,
  REMOTE,
  SYSTEM,
  WRAPPERS,
];
export const PROGRAMS: Map<string, Program> = byName(...TABLES);

/** Finds `python3.12` as `python`, `mkfs.ext4` as `mkfs`, `gmv` as `mv`, and `git-reset` as `git reset`. */
export function findProgram(word: string): Program | undefined {
  const name = word.slice(0, 64).toLowerCase();
  const found =
    PROGRAMS.get(name) ??
    PROGRAMS.get(
      name.replace(
        /(?<=^(mkfs|fsck|newfs))[._].*|[\d.]+$|@.*|^g(?=(rm|cp|mv|ln|dd|ch(mod|own)|tee|shred|truncate|install)$)/,
        "",
      ),
    );
  return found ?? (name.startsWith("git-") ? { ...git, rewrite: (args) => [name.slice(4), ...args] } : undefined);
}
