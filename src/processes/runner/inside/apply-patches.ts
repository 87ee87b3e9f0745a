import { spawnGit } from "./git.ts";

/** Applies to the workspace's files each of the patches that fits them. */
export function applyPatches({ patches }: { patches: string[] }): void {
  for (const patch of patches) spawnGit(["apply", "--whitespace=nowarn"], patch);
}
