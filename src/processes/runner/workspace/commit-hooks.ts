import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { copyHooks } from "../../../ground/host/commit-hooks.ts";
import type { Closing } from "../../../ground/protocol/revision.ts";
import type { Attempt } from "../attempt.ts";
import type { Box, Site } from "../box.ts";
import { cloneOf } from "./clone.ts";
import { operate } from "./operate.ts";

/** On another machine, the hooks have come with the attempt's other files. */
export const fetchedHooks = ({ directory }: Attempt): string => join(directory.root, "hooks");

/** A plain command says nothing. */
const SILENT: Closing = { outcome: "finished", summary: "", stated: true };

/**
 * Runs the commit hooks of the user's checkout in the sandbox, on all the work and on the message that it is to land
 * with. They are copied from there, so the agent cannot edit them. Gives nothing when there are none. A `site` is a
 * workspace that is thrown away afterwards.
 */
export async function runCommitHooks(
  attempt: Attempt,
  box: Box,
  closing: Closing = SILENT,
  site?: Site,
): Promise<{ closing: Closing; complaint?: string } | undefined> {
  // An agent that says that it has not finished may well mean the hooks.
  if (closing.outcome !== "finished") return undefined;
  const { repo, title, taskId, place } = attempt.spec;
  if (!repo?.hooks) return undefined;
  const temp = join(attempt.directory.temp, "hooks");
  if (!place) await copyHooks(repo.source, temp);
  else if (existsSync(fetchedHooks(attempt))) renameSync(fetchedHooks(attempt), temp);
  if (!existsSync(temp)) return undefined;
  const { message: earlier, everyCommit, messageOnly } = repo.hooks;
  const request = {
    ...cloneOf(repo, box),
    base: repo.base,
    firstHead: repo.from ?? repo.base,
    from: repo.from ?? repo.base,
    message: closing.message ?? earlier,
    title,
    taskId,
    everyCommit,
    messageOnly,
    unkept: site !== undefined,
  };
  const options = { site, temp, offline: false, noServices: true, signal: attempt.signal };
  const { message = closing.message, complaint } = await operate(box, "commitHooks", request, options);
  return { closing: { ...closing, message }, complaint };
}
