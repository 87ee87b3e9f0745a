import { lstatSync, readdirSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { posix } from "node:path";
import type { Paths } from "../../../ground/config/paths.ts";
import { isWithin } from "../../../ground/host/files.ts";
import type { Place } from "../../../ground/protocol/effect.ts";
import { BELOW, isOpen, isPattern, mayName } from "./text.ts";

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
  /** The MCP servers that run in the same sandbox, and that the operator has trusted. */
  servers?: string[];
  /** The read-only copy of the project's skills, which lies among Colibri's own files. */
  project?: string;
  /** Files of the workspace that look like secrets, and are committed. */
  committed?: string[];
  /** No sandbox keeps the machine's other processes out of its sight. */
  seesHost?: boolean;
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
const MAX_PATH = 4096;
const MAX_STEPS = 128;
/** How many directory entries one call's wildcards may make the gate look at. */
const MAX_ENTRIES = 50_000;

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
  readonly scene: Scene;
  private readonly links = new Map<string, string | undefined>();
  private readonly made: string[] = [];
  private readonly mounts: [string, string][];
  private entriesLeft = MAX_ENTRIES;

  constructor(scene: Scene, own: string[]) {
    const workspace = posix.resolve(scene.workspace);
    this.mounts = Object.entries(scene.hostPaths ?? { [workspace]: workspace }).sort(([a], [b]) => b.length - a.length);
    // What is mounted is a directory, however the host reaches it.
    for (const [root] of this.mounts) this.links.set(root, undefined);
    this.workspace = this.resolve(workspace) ?? workspace;
    this.temp = this.resolve(scene.temp ?? "/tmp") ?? "/tmp";
    this.home = scene.home ?? HOME;
    this.cwd = posix.resolve(workspace, scene.cwd ?? ".");
    this.own = own;
    this.scene = scene;
  }

  /** A link that is already there stays, since the command that would replace it may fail. */
  addLink(path: string, target: string): void {
    if (this.linkAt(path) !== undefined) return;
    this.links.set(path, target);
    this.made.push(path);
  }

  /** Walks an absolute path as the kernel would, so `..` after a link leaves the link's target. */
  resolve(path: string, followLast = true): string | undefined {
    if (path.length > MAX_PATH || isOpen(path)) return undefined;
    const pending = path.split("/").reverse();
    let current = "";
    if (pending.length > MAX_STEPS) return undefined;
    for (let followed = 0, name = pending.pop(); name !== undefined; name = pending.pop()) {
      if (name === "" || name === ".") continue;
      if (name === "..") {
        if (current.includes(BELOW)) return undefined;
        current = current.slice(0, Math.max(0, current.lastIndexOf("/")));
        continue;
      }
      const next = `${current}/${name}`;
      const target = followLast || pending.length > 0 ? this.linkAt(next) : undefined;
      if (target === undefined) {
        current = next;
        continue;
      }
      if (++followed > MAX_LINKS || isOpen(target)) return undefined;
      if (target.startsWith("/")) current = "";
      pending.push(...target.split("/").reverse());
    }
    return current || "/";
  }

  /** The resolved path, then each other place that its wildcards lead to through a link. Nothing if that is not known. */
  reach(path: string, followLast: boolean): string[] | undefined {
    const plain = this.resolve(path, followLast);
    if (plain === undefined || !isPattern(path)) return plain === undefined ? undefined : [plain];
    const reached = [plain];
    for (const match of this.expand(path.split("/"), followLast)) {
      const resolved = this.resolve(match, followLast);
      if (resolved === undefined) return undefined;
      if (this.placeOf(resolved) !== this.placeOf(plain) || !this.isInside(resolved)) reached.push(resolved);
    }
    return this.entriesLeft < 0 ? undefined : reached;
  }

  /** The innermost place that holds a resolved path: a workspace lies in Colibri's state, which may lie in `/tmp`. */
  placeOf(path: string): Place {
    if (this.scene.project && isWithin(path, this.scene.project)) return "outside";
    const workspace = isWithin(path, this.workspace) ? this.workspace.length : 0;
    const temp = isWithin(path, this.temp) ? this.temp.length : 0;
    const depth = Math.max(workspace, temp);
    for (const root of this.own) if (root.length >= depth && isWithin(path, root)) return "colibri";
    if (workspace > 0) return "workspace";
    if (temp > 0) return "temp";
    return isPattern(path) && this.own.some((root) => mayEnter(path, root)) ? "colibri" : "outside";
  }

  isInside(path: string): boolean {
    const place = this.placeOf(path);
    return place === "workspace" || place === "temp";
  }

  linkAt(path: string): string | undefined {
    if (!this.links.has(path)) this.links.set(path, this.onHost(path, readLink));
    return this.links.get(path);
  }

  /** The matches of a pattern that might lead elsewhere. An older shell lets `.*` match `..`. */
  private expand(steps: string[], followLast: boolean): string[] {
    const at = steps.findIndex(isPattern);
    const [step = "", ...rest] = steps.slice(at);
    const parent = this.resolve(steps.slice(0, at).join("/"));
    if (at < 0 || parent === undefined || (rest.length === 0 && !followLast) || this.entriesLeft < 0) return [];
    if (step.includes(BELOW) || !this.isInside(parent)) return [];
    const entries = this.onHost(parent, (onHost) => readdirSync(onHost, { withFileTypes: true })) ?? [];
    this.entriesLeft -= entries.length + this.made.length + 1;
    const names = [
      ...entries
        .filter((entry) => entry.isSymbolicLink() || (rest.length > 0 && entry.isDirectory()))
        .map(({ name }) => name),
      ...this.made.filter((link) => posix.dirname(link) === parent).map((link) => posix.basename(link)),
      ...(rest.length > 0 ? [".."] : []),
    ];
    return names
      .filter((name) => name !== step && mayName(step, name))
      .flatMap((name) => [[parent, name, ...rest].join("/"), ...this.expand([parent, name, ...rest], followLast)]);
  }

  /** Looks at a resolved path where the host keeps it. A name that the host cannot look up gives nothing. */
  private onHost<Found>(path: string, look: (onHost: string) => Found): Found | undefined {
    const [inside, onHost] = this.mounts.find(([root]) => isWithin(path, root)) ?? [];
    if (inside === undefined) return undefined;
    try {
      return look(`${onHost}/${path.slice(inside.length)}`);
    } catch {
      return undefined;
    }
  }
}

const readLink = (path: string): string | undefined =>
  lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined;

/** Whether a pattern could name `root` or something in it, and spells out enough of its last step to mean to. */
function mayEnter(pattern: string, root: string): boolean {
  const [steps, names] = [pattern.split("/"), root.split("/")];
  return /\w/.test(steps[names.length - 1] ?? "") && names.every((name, index) => mayName(steps[index] ?? "", name));
}
