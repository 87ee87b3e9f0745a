import { join, resolve } from "node:path";
import { resolvePaths } from "../../../../../ground/config/paths.ts";

/** What a service file is made from. */
export interface Setup {
  program: string;
  /** The account of a system service. */
  user: string;
}

/** One service manager. Under each, stopping the daemon leaves its runners alive for the next one to adopt. */
export interface Manager {
  /** It runs under an account of its own, and not as whoever installs it. */
  system: boolean;
  file(): string;
  mode: number;
  text(setup: Setup): string;
  /** Commands to run once the file is written. */
  activate(file: string): Step[];
  deactivate(): Step[];
  /** What the operator should know once it is installed. */
  advice(): string;
}

export interface Step {
  argv: string[];
  mayFail?: boolean;
  /** An exit code that can mean that the step before is still taking effect. */
  busyCode?: number;
}

export const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** What a service that runs as the user needs in order to find the same programs and state as their shell. */
export function userEnvironment(): [name: string, value: string][] {
  const { PATH = SYSTEM_PATH } = process.env;
  const directories = ["COLIBRI_HOME", "COLIBRI_DAEMON_SOCKET", "XDG_CONFIG_HOME", "XDG_STATE_HOME"].flatMap(
    (name): [string, string][] => (process.env[name] ? [[name, resolve(process.env[name])]] : []),
  );
  return [["PATH", PATH], ...directories];
}

export const userKeysFile = (): string => join(resolvePaths().configDirectory, "provider.env");
