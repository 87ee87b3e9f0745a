/** An attempt's directories, and Colibri's own program. */
export interface Places {
  workspace: string;
  home: string;
  temp: string;
  scratch: string;
  /** Read-only: the gate's extension and hook settings. */
  control: string;
  /** Read-only: the attempt's sockets. */
  sockets: string;
  /** Read-only: the mirror's objects. */
  objects?: string;
  self: string;
}

export const WRITABLE_PLACES: string[] = ["workspace", "home", "temp", "scratch"] satisfies (keyof Places)[];

/** All that one sandbox may touch beyond the system's programs and libraries. */
export interface SandboxPlan {
  host: Places;
  /** Host paths, shown where they are. */
  readOnly: string[];
  writable: string[];
  /** Kept out of sight even beneath a path that is shown. A path that is shown beneath one of these still shows. */
  hidden: string[];
  /** Host directories to show, writable, in the place of others. The key is the place. Seatbelt cannot. */
  standIns?: Record<string, string>;
  /** A host directory for what many sandboxes can share. */
  cache: string;
}

export interface Sandbox {
  name: string;
  /** Its loopback is the host's, so a port in it may be taken. */
  sharesNetwork: boolean;
  /** Everything in it ends when its first process does, or when the runner dies. */
  containsProcesses: boolean;
  /** Tries it out, and says what is wrong and how to fix it. */
  probe(): Promise<string | undefined>;
  /** Where the host's places appear inside. */
  view(host: Places): Places;
  /** The command that runs `argv` inside, in the workspace, with the environment that it is given. */
  wrap(argv: string[], plan: SandboxPlan): string[];
}
