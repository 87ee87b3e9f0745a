import { existsSync, watch } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, parse, relative, resolve, sep } from "node:path";

const configDirectory = (): string => join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "herdr");

/** Where herdr itself would look, unless the config says. */
export function locateHerdr(configured?: string): string {
  const { HERDR_SOCKET_PATH, HERDR_SESSION } = process.env;
  const session = HERDR_SESSION ? ["sessions", HERDR_SESSION] : [];
  return configured ?? resolve(HERDR_SOCKET_PATH || join(configDirectory(), ...session, "herdr.sock"));
}

/**
 * What no sandbox may show, since whoever reaches herdr can type into the operator's shells. A directory of herdr's
 * own is hidden whole, which also covers the socket that a restart makes.
 */
export function herdrPaths(configured?: string): string[] {
  const around = (socket: string): string[] => {
    const { dir: directory, name } = parse(socket);
    return basename(directory).includes("herdr") ? [directory] : [socket, join(directory, `${name}-client.sock`)];
  };
  return [...new Set([configDirectory(), ...around(locateHerdr()), ...around(locateHerdr(configured))])];
}

/** Calls `changed` when `path`, or the first missing directory on the way to it, comes or goes. */
export function watchFor(path: string, changed: () => void): Disposable {
  let directory = dirname(path);
  while (!existsSync(directory)) directory = dirname(directory);
  const [next = ""] = relative(directory, path).split(sep);
  const watcher = watch(directory, { persistent: false }, (kind, name) => {
    if (kind === "rename" && (!name || name === next || !existsSync(directory))) changed();
  }).on("error", changed);
  // It may have been made between the look and the watch.
  if (directory !== dirname(path) && existsSync(join(directory, next))) changed();
  return { [Symbol.dispose]: () => watcher.close() };
}
