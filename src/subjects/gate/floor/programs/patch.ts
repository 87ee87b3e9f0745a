import type { PathAccess } from "../effects.ts";
import type { Programs } from "./program.ts";

/** The files that a patch in Codex's format touches. */
export function pathsInPatch(patch: string): [PathAccess, string][] {
  const headers = patch.matchAll(/^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to):(.*)$/gm);
  return [...headers].map(([, verb, path = ""]) => [verb === "Delete File" ? "delete" : "write", path.trim()]);
}

export const PATCHERS: Programs = {
  "apply_patch applypatch": {
    operands: ["data"],
    also(call) {
      for (const [access, path] of pathsInPatch([...call.args, call.streams.input].join("\n"))) call.use(access, path);
    },
  },
  // It refuses a name in the patch that is absolute or has `..` in it.
  patch: {
    options: {
      "-p -F -B -z --strip --fuzz": "data",
      "-i --input": "read",
      "-o -r --output": "write",
      "-d --directory": "chdir",
    },
    operands: ["write", "read"],
    also: (call) => call.use("write", "."),
  },
};
