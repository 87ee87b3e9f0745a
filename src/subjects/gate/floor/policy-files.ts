import { existsSync, type FSWatcher, readdirSync, readFileSync, watch } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { PolicyFile } from "../../../ground/protocol/methods/policy.ts";
import text from "./default.cedar" with { type: "text" };

/** Editors save in several steps, and a file may be empty or missing between them. */
const SETTLE_MS = 200;

/** Always in force, so its hard constraints are too. */
export const BUILT_IN: PolicyFile = { name: "built-in", text };

/** The `.cedar` files in a directory, by name. With no such directory there are none. */
export function readPolicyFiles(directory: string): PolicyFile[] {
  if (!existsSync(directory)) return [];
  return readdirSync(directory)
    .filter((name) => name.endsWith(".cedar") && !name.startsWith("."))
    .sort()
    .map((name) => ({ name, text: new TextDecoder().decode(readFileSync(join(directory, name))) }));
}

export function hashPolicy(files: PolicyFile[], allowHosts: string[]): string {
  const texts = [BUILT_IN, ...files].map(({ name, text }) => [name, text.replaceAll("\r\n", "\n")]);
  return Bun.SHA256.hash(JSON.stringify([texts, allowHosts]), "hex").slice(0, 16);
}

/** Reports each change, also of a directory that is made or replaced later, until the returned function is called. */
export function watchPolicyFiles(
  directory: string,
  onChange: () => void,
  onError: (error: unknown) => void,
): () => void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let inner: FSWatcher | undefined;
  const follow = (): void => {
    inner?.close();
    try {
      inner = existsSync(directory) ? watch(directory, changed).on("error", onError) : undefined;
    } catch (error) {
      onError(error);
    }
  };
  const changed = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      follow();
      onChange();
    }, SETTLE_MS);
  };
  const outer = watch(dirname(directory), (_change, name) => name === basename(directory) && changed());
  outer.on("error", onError);
  follow();
  return () => {
    clearTimeout(timer);
    outer.close();
    inner?.close();
  };
}
