import { lstatSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";
import type { Paths } from "../../config/paths.ts";
import { isWithin } from "../../host/files.ts";
import type { Place } from "../../protocol/effect.ts";

/** Where a call runs. Every path is as the call itself would see it. */
export interface Scene {
  workspace: string;
  /** The workspace by default. */
  cwd?: string;
  /** `/tmp` by default. */
  temp?: string;
  /** Give this only for a real user's home. Otherwise `~` is a place of its own, outside the workspace. */
  home?: string;
  /** The host's directory behind each path, for following links. By default the workspace is its own. */
  hostPaths?: Record<string, string>;
}

/** Stands for a home directory whose path is not known. */
export const HOME = "/home/~";
/** Stands for Colibri's directory and socket where a command names them by their variables. */
export const OWN = "/run/colibri";

const USUAL_OWN = [
  OWN,
  "/var/run/colibri",
  "/var/db/colibri",
  "/var/lib/colibri",
  "/sandbox/control",
  "/sandbox/sockets",
  `${HOME}/.config/colibri`,
  `${HOME}/.local/state/colibri`,
  `${HOME}/Library/Application Support/colibri`,
];

/** As many as Linux follows. */
const MAX_LINKS = 40;

/** Colibri's own state, socket and policy, under each name that a command might give them. */
export function ownPaths({
  configDirectory,
  state,
  socket,
}: Pick<Paths, "configDirectory" | "state" | "socket">): string[] {
  const paths = [configDirectory, state, socket];
  const fromHome = paths.filter((path) => isWithin(path, homedir())).map((path) => HOME + path.slice(homedir().length));
  return [...new Set([...paths, ...fromHome, ...USUAL_OWN])];
}

/** The file system as one call sees it, with the links that the call itself has made so far. */
export class Places {
  readonly workspace: string;
  readonly temp: string;
  readonly home: string;
  readonly cwd: string;
  readonly own: string[];
  private readonly links = new Map<string, string | undefined>();
  private readonly mounts: [string, string][];

  constructor(scene: Scene, own: string[]) {
    const mounts = scene.hostPaths ?? { [scene.workspace.replace(/(?<=.)\/+$/, "")]: scene.workspace };
    this.mounts = Object.entries(mounts).sort(([a], [b]) => b.length - a.length);
    this.workspace = this.resolve(scene.workspace) ?? scene.workspace;
    this.temp = this.resolve(scene.temp ?? "/tmp") ?? "/tmp";
    this.home = scene.home ?? HOME;
    this.cwd = scene.cwd ?? this.workspace;
    this.own = own;
  }

  addLink(path: string, target: string): void {
    this.links.set(path, target);
  }

  /** Walks an absolute path as the kernel would, so `..` after a link leaves the link's target. A loop gives nothing. */
  resolve(path: string, followLast = true): string | undefined {
    const pending = path.split("/").reverse();
    let current = "";
    for (let followed = 0, name = pending.pop(); name !== undefined; name = pending.pop()) {
      if (name === "" || name === ".") continue;
      if (name === "..") {
        current = current.slice(0, Math.max(0, current.lastIndexOf("/")));
        continue;
      }
      const target = followLast || pending.length > 0 ? this.linkAt(`${current}/${name}`) : undefined;
      if (target === undefined) {
        current += `/${name}`;
        continue;
      }
      if (++followed > MAX_LINKS) return undefined;
      if (target.startsWith("/")) current = "";
      pending.push(...target.split("/").reverse());
    }
    return current || "/";
  }

  /** The innermost place that holds a resolved path: a workspace lies in Colibri's state, which may lie in `/tmp`. */
  placeOf(path: string): Place {
    const depth = (root: string): number => (isWithin(path, root) ? root.length : 0);
    const own = Math.max(...this.own.map(depth));
    const [workspace, temp] = [depth(this.workspace), depth(this.temp)];
    if (own > 0 && own >= workspace && own >= temp) return "colibri";
    if (workspace > 0) return "workspace";
    return temp > 0 ? "temp" : "outside";
  }

  /** Where the host keeps a resolved path, if it is known to. */
  onHost(path: string): string | undefined {
    const mount = this.mounts.find(([inside]) => isWithin(path, inside));
    return mount && `${mount[1]}/${path.slice(mount[0].length)}`.replace(/\/+$/, "/.");
  }

  private linkAt(path: string): string | undefined {
    if (this.links.has(path)) return this.links.get(path);
    const onHost = this.onHost(path);
    let target: string | undefined;
    try {
      if (onHost && lstatSync(onHost, { throwIfNoEntry: false })?.isSymbolicLink()) target = readlinkSync(onHost);
    } catch {
      // A name that the host cannot look up, such as one beneath a file, is no link.
    }
    this.links.set(path, target);
    return target;
  }
}
