// Files that a program wrote, and that nobody reads line by line.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { git } from "../host/git.ts";

export const LOCKFILE = /(^|\/)[^/]*([.-]lock(\.\w+)?|\.lockb|\.lockfile|shrinkwrap\.json)$/;

const GENERATED =
  /(^|\/)(dist|vendor|node_modules|(__)?generated(__)?)\/|\.(min\.\w+|map|pb\.\w+)$|(_pb2|[._]generated)\.\w+$/;
const SAYS_GENERATED = /@generated|\bgenerated\b.*\bdo not (edit|modify)/i;

export const looksGenerated = (path: string, text = ""): boolean =>
  GENERATED.test(path) || SAYS_GENERATED.test(text.slice(0, 1000));

/** Gives `use` the environment in which git has an index that holds this commit. */
export async function withIndex<Value>(
  repository: string,
  commit: string,
  use: (env: Record<string, string>) => Promise<Value>,
): Promise<Value> {
  const directory = mkdtempSync(join(tmpdir(), "colibri-index-"));
  try {
    const env = { GIT_INDEX_FILE: join(directory, "index") };
    await git(repository, ["read-tree", commit], { env });
    return await use(env);
  } finally {
    rmSync(directory, { recursive: true });
  }
}

/** Those of the paths that the commit's .gitattributes call generated or vendored. */
export function generatedAmong(repository: string, commit: string, paths: string[]): Promise<string[]> {
  return withIndex(repository, commit, async (env) => {
    const question = ["check-attr", "--cached", "-z", "--stdin", "linguist-generated", "linguist-vendored"];
    const answers = await git(repository, question, { env, stdin: Buffer.from(paths.join("\0")) });
    return [...answers.matchAll(/([^\0]*)\0[^\0]*\0([^\0]*)\0/g)].flatMap(([, path = "", value]) =>
      value === "set" || value === "true" ? [path] : [],
    );
  });
}
