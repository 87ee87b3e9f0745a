import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { FileSink } from "bun";
import { isWithin, removeTree } from "../../ground/host/files.ts";
import { familyOf, signalAll, stillRunning } from "../../ground/host/processes.ts";
import { SELF } from "../../ground/host/self.ts";
import { LAYER } from "../../ground/host/task-directory.ts";
import type { Attempt } from "./attempt.ts";
import { sandboxEnv, tempEnv } from "./environment.ts";
import type { RelaySetting } from "./inside/relay.ts";
import type { Cgroup } from "./limits/cgroup.ts";
import { chooseSandbox } from "./sandboxes/choose.ts";
import { isLayered, Overlay } from "./sandboxes/overlay.ts";
import type { Places, Sandbox } from "./sandboxes/sandbox.ts";
import { isAwkward, ShortPaths } from "./sandboxes/short-paths.ts";
import { recordGroup } from "./strays.ts";
import { findToolchains } from "./toolchains.ts";
import { objectsOf } from "./workspace/lending.ts";

/** The folder of `control` that agents may read. */
export const PROJECT = "project";
const GRACE_MS = 3000;
/** Below the range that the kernel hands out, and clear of the ports that development servers favour. */
const FIRST_RELAY_PORT = 29170;

/** A workspace and the home that goes with it, on the host. */
export interface Site {
  workspace: string;
  home: string;
}

export interface StartOptions {
  /** Work here in place of the task's own workspace. */
  site?: Site;
  /** Do not start the repository's services. */
  noServices?: boolean;
  /** Start at the top of the workspace, though the task is for one of its packages. */
  atTop?: boolean;
  env?: Record<string, string>;
  /** Further host paths to show, at the same place. */
  readOnly?: string[];
  writable?: string[];
  /** Host directories to show, writable, in the place of others. The key is the place. */
  standIns?: Record<string, string>;
  /** Give the process a pipe to read from. It reads nothing otherwise. */
  stdin?: boolean;
  /** For Colibri's own steps: no relays, no services, and no limit that could stop work from being saved. */
  offline?: boolean;
  /** Share this host directory as temp space, in place of a new one. */
  temp?: string;
  /** Stops the process when it aborts. */
  signal?: AbortSignal;
}

export interface BoxedProcess {
  pid: number;
  /** The host's path to its temp space. */
  temp: string;
  offline?: boolean;
  stdin?: FileSink;
  stdout: ReadableStream<Uint8Array>;
  stderr: ReadableStream<Uint8Array>;
  /** Its exit code, or 128 plus the signal that ended it. Nothing that it started outlives it. */
  exited: Promise<number>;
  /** Asks the whole tree to end, and insists after a few seconds. */
  stop(): Promise<void>;
}

/** An attempt's confinement. Each process starts in a new sandbox around the same workspace and home. */
export class Box {
  readonly confinement: string;
  /** The attempt's directories as its processes see them. */
  readonly places: Places;
  readonly env: Record<string, string>;
  /** Where the workspace is does not show inside, so what was made in one site is right in another. */
  readonly relocates: boolean;
  readonly containsProcesses: boolean;
  /** A control group that new processes are to join. */
  cgroup?: Cgroup;
  readonly running = new Set<BoxedProcess>();
  private readonly host: Places;
  private readonly shortPaths?: ShortPaths;
  private readonly readOnly: string[];
  private readonly hidden: string[];
  private readonly overlays = new Map<string, Overlay>();
  private readonly relays: Record<number, string> = {};
  private readonly attempt: Attempt;
  private readonly sandbox: Sandbox;

  constructor(attempt: Attempt, sandbox: Sandbox) {
    const { spec, task, directory } = attempt;
    const { control, sockets, scratch, temp } = directory;
    for (const path of [control, sockets, scratch, temp]) mkdirSync(path, { recursive: true });
    const objects = spec.repo && objectsOf(attempt, spec.repo);
    if (objects && spec.repo?.apart) mkdirSync(objects, { recursive: true });
    const toolchains = findToolchains(process.env.PATH ?? "", spec.hidden);
    this.attempt = attempt;
    this.sandbox = sandbox;
    this.confinement = sandbox.name;
    this.containsProcesses = sandbox.containsProcesses;
    this.host = { workspace: task.workspace, home: task.home, temp, control, sockets, scratch, objects, self: SELF };
    this.relocates = sandbox.view(this.host).workspace !== task.workspace;
    if (!this.relocates && isAwkward(temp)) this.shortPaths = new ShortPaths(attempt.id, sockets);
    Object.assign(this.host, this.shortPaths?.places);
    this.places = sandbox.view(this.host);
    const forwardedSockets = Object.values(spec.repo?.forward ?? {}).filter((target) => typeof target === "string");
    this.readOnly = [...toolchains.mounts, ...spec.mounts, ...forwardedSockets];
    this.hidden = [
      homedir(),
      ...spec.hidden,
      ...toolchains.hidden.filter((path) => !spec.mounts.some((mount) => isWithin(path, mount))),
    ];
    this.env = sandboxEnv(spec, this.places, toolchains);
  }

  /** Where the agent or the command starts. */
  get cwd(): string {
    return join(this.places.workspace, this.attempt.spec.repo?.directory ?? "");
  }

  /** Where the read-only copy of the project's skills and hooks shows. */
  get project(): string {
    return join(this.places.control, PROJECT);
  }

  /** The shell that harnesses give their commands to. */
  get shell(): string {
    return Bun.which("bash", { PATH: this.env.PATH }) ?? "/bin/sh";
  }

  /** Where the runner should listen for the socket that sandboxed processes know by this name. */
  socketPath(name: string): string {
    return `sockets/${name}.sock`;
  }

  /** Gives a port on the sandbox's loopback that leads to the named socket, for processes started from now on. */
  relay(name: string, wanted = FIRST_RELAY_PORT + Object.keys(this.relays).length): number {
    const port = this.sandbox.sharesNetwork ? freePort() : wanted;
    this.relays[port] = `${this.places.sockets}/${name}.sock`;
    return port;
  }

  /** Puts a file where the sandbox can read it, and gives its path there. Only `scratch` can be changed from inside. */
  provide(place: "control" | "scratch", name: string, text: string | Buffer, mode = 0o644): string {
    const file = join(this.host[place], name);
    mkdirSync(dirname(file), { recursive: true });
    // Creating it anew cannot follow a link.
    writeFileSync(file, text, { mode, flag: "wx" });
    return join(this.places[place], name);
  }

  start(argv: string[], options: StartOptions = {}): BoxedProcess {
    this.shortPaths?.make();
    const temp = options.temp ?? mkdtempSync(`${this.host.temp}/`);
    const { workspace, home } = options.site ?? this.host;
    const host = { ...this.host, workspace, home, temp: (!options.offline && this.shortPaths?.nameFor(temp)) || temp };
    const seen = this.sandbox.view(host);
    const env = { ...this.env, HOME: seen.home, ...tempEnv(seen.temp), ...options.env };
    const overlay = this.overlayOf(host);
    const mover = overlay ? [this.places.self, "mover"] : [];
    const confined = this.sandbox.wrap(options.offline ? argv : [...mover, ...this.behindRelay(argv, options)], {
      host,
      readOnly: [...this.readOnly, ...(options.readOnly ?? [])],
      writable: options.writable ?? [],
      standIns: options.standIns,
      hidden: this.hidden,
      cache: this.attempt.task.warm,
    });
    const wrapped = overlay?.enter(confined) ?? confined;
    const child = Bun.spawn((!options.offline && this.cgroup?.enter(wrapped)) || wrapped, {
      cwd: workspace,
      env,
      stdio: [options.stdin ? "pipe" : "ignore", "pipe", "pipe"],
      detached: true,
    });
    recordGroup(this.attempt.directory.groups, child.pid);

    const exited = child.exited.then((code) => {
      // Even a sandbox that ends all within it leaves its half-built self in the group, if it is killed as it starts.
      signalAll(this.sandbox.containsProcesses ? [{ pid: -child.pid }] : familyOf(child.pid), "SIGKILL");
      options.signal?.removeEventListener("abort", stop);
      this.running.delete(boxed);
      return code;
    });
    const stop = async (): Promise<void> => {
      if (!this.running.has(boxed)) return;
      const family = familyOf(child.pid);
      // Ending the sandbox's own process would take everything in it down at once.
      const inside = family.filter(({ pid }) => !this.sandbox.containsProcesses || pid !== child.pid);
      signalAll(inside, "SIGTERM");
      const insist = setTimeout(() => signalAll(familyOf(child.pid), "SIGKILL"), GRACE_MS);
      await exited;
      clearTimeout(insist);
      // One in a session of its own is no longer of the family once its parent has gone.
      if (!this.sandbox.containsProcesses) signalAll(stillRunning(family), "SIGKILL");
    };
    const { pid, stdin, stdout, stderr } = child;
    const boxed: BoxedProcess = {
      pid,
      temp,
      offline: options.offline,
      stdin: stdin ?? undefined,
      stdout,
      stderr,
      exited,
      stop,
    };
    this.running.add(boxed);
    if (options.signal?.aborted) child.kill("SIGKILL");
    options.signal?.addEventListener("abort", stop);
    return boxed;
  }

  /** Mounts a site that is laid over shared files, unless that has been done. */
  overlayOf({ workspace }: Site): Overlay | undefined {
    const root = dirname(workspace);
    if (!this.overlays.has(root) && isLayered(root)) this.overlays.set(root, new Overlay(root));
    return this.overlays.get(root);
  }

  /** Takes a site off the files that it shared. Those that have been removed meanwhile are let go too. */
  forget({ workspace }: Site): void {
    removeTree(join(dirname(workspace), LAYER));
    for (const [root, overlay] of this.overlays) {
      if (isLayered(root)) continue;
      overlay.close();
      this.overlays.delete(root);
    }
  }

  private behindRelay(argv: string[], { noServices, atTop }: StartOptions): string[] {
    const setting: RelaySetting = {
      cwd: atTop ? undefined : this.attempt.spec.repo?.directory,
      ports: this.relays,
      services: (!noServices && this.attempt.spec.repo?.services) || {},
    };
    return [this.places.self, "relay", JSON.stringify(setting), ...argv];
  }

  /** Ends every process. */
  async close(): Promise<void> {
    await Promise.all([...this.running].map((boxed) => boxed.stop()));
    this.shortPaths?.remove();
  }
}

function freePort(): number {
  using listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  return listener.port;
}

export async function openBox(attempt: Attempt): Promise<Box> {
  return new Box(attempt, await chooseSandbox(attempt.spec.sandbox));
}

/** Waits for one of Colibri's own steps, which prints little, to end. */
export function outputOf(child: BoxedProcess): Promise<[stdout: string, stderr: string, exitCode: number]> {
  return Promise.all([new Response(child.stdout).text(), new Response(child.stderr).text(), child.exited]);
}
