import { closeSync, existsSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { failure } from "./attempt.ts";

interface Program {
  path: string;
  /** Host paths that the sandbox must show for it to run. */
  mounts: string[];
}

/** A script under `node_modules` needs that whole tree, since its dependencies lie beside it. */
export function mountFor(file: string): string {
  return /^.*?\/node_modules(?=\/)/.exec(file)?.[0] ?? file;
}

function interpreterOf(file: string): string | undefined {
  const start = Buffer.alloc(256);
  const descriptor = openSync(file, "r");
  try {
    return /^#!\s*(\/\S+)/.exec(start.toString("utf8", 0, readSync(descriptor, start)))?.[1];
  } finally {
    closeSync(descriptor);
  }
}

/** Finds a program on the host. One named by a relative path is in the workspace, and needs nothing. */
export function locateProgram(name: string, searchPath: string | undefined): Program {
  if (name.includes("/") && !isAbsolute(name)) return { path: name, mounts: [] };
  const found = isAbsolute(name) ? name : Bun.which(name, { PATH: searchPath ?? "" });
  if (!found || !statSync(found, { throwIfNoEntry: false })?.isFile()) {
    const missing = isAbsolute(name) ? `There is no program at ${name}.` : `${name} is not on PATH.`;
    const advice = /\s/.test(name) ? " Give a program and its arguments as separate words, or after: sh -c" : "";
    throw failure("spawn_failed", missing + advice);
  }
  const real = realpathSync(found);
  const interpreter = interpreterOf(real);
  const mounts = [mountFor(real), ...(interpreter && existsSync(interpreter) ? [interpreter] : [])];
  // Some programs act on the name that they were called by, so a link is kept unless it leads into a package.
  return mountFor(real) === real ? { path: found, mounts: [...mounts, found] } : { path: real, mounts };
}
