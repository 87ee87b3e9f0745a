import { run } from "../../../../ground/host/run.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";

/** What a backup holds of the state directory, under the same names. A restore replaces all of them. */
export const STATE_PARTS = ["ledger", "mirrors", "tasks"];
export const LEDGER = "ledger/colibri.sqlite";
/** Where it holds the files of the config directory. */
export const SETTINGS = "settings";
/** Starts the name of the directory that keeps what a restore replaced. */
export const REPLACED = "replaced-";

export const timestamp = (): string => new Date().toISOString().replace(/[-:]|\.\d+/g, "");

export async function runOrThrow(argv: string[], failure: string): Promise<void> {
  const { exitCode, stderr } = await run(argv);
  if (exitCode !== 0) throw new ColibriError("CONFLICT", `${failure}: ${stderr.trim()}`);
}
