import packageJson from "../../../package.json";

export const VERSION: string = packageJson.version;

/** This program's own path, read at start: after an upgrade it names the new file. */
export const SELF: string = process.execPath;

/** This process's environment, for another Colibri process. Bun's own variables would change what that one runs. */
export function ownEnv(): Record<string, string | undefined> {
  return { ...process.env, BUN_OPTIONS: undefined, BUN_BE_BUN: undefined };
}
