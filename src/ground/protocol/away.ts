// What travels between the daemon and a runner on another machine.

/** The place of every attempt that runs on Nomad. */
export const NOMAD = "nomad";

/** The commits to start from, the files named by `copy`, commit hooks, and what the task's earlier attempts left outside git. */
export const OUTBOUND = ["commits.pack", "given.tar", "copies.tar", "hooks.tar", "files.tar"] as const;
export const INBOUND = ["work.bundle", "work.bundle.push", "returned.tar"] as const;

export const CHUNK_BYTES = 1024 * 1024;

/** The variable in which a runner gets its ticket, as JSON. */
export const TICKET_VARIABLE = "COLIBRI_TICKET";

/** Lets a runner reach the gateway, for one attempt alone. */
export interface Pass {
  url: string;
  certificate?: string;
  token: string;
}

/** A pass, and what the machine's owner has to say. */
export interface Ticket extends Pass {
  /** Where repositories and the results of setup are kept from one attempt to the next. */
  cache?: string;
  /** Paths that no sandbox may show. */
  hidden: string[];
  keysFile?: string;
  /** By agent, its program on this machine. */
  commands?: Record<string, string[] | undefined>;
}
