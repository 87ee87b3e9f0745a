import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { systemClock } from "../../../ground/host/clock.ts";
import { removeTree } from "../../../ground/host/files.ts";
import type { RepoSpec } from "../../../ground/protocol/attempt-spec.ts";
import { type Attempt, failure } from "../attempt.ts";
import type { Box, Site } from "../box.ts";
import { runCommitHooks } from "../workspace/commit-hooks.ts";
import { prepareSite } from "../workspace/preparing.ts";

/** Puts saved work through the commit hooks, in a fresh workspace. Gives the message as they left it, or throws. */
export async function passHooks(attempt: Attempt, box: Box, repo: RepoSpec, timeoutMs: number): Promise<string> {
  const root = mkdtempSync(join(attempt.directory.temp, "commit-"));
  const site: Site = { workspace: join(root, "workspace"), home: join(root, "home") };
  const detail = `Setup and the commit hooks ran past their deadline of ${timeoutMs / 1000} seconds.`;
  const cancel = systemClock.after(timeoutMs, () => attempt.interrupt({ kind: "failed", reason: "timeout", detail }));
  try {
    await prepareSite(attempt, box, site, repo.head ?? repo.base);
    const { closing, complaint } = (await runCommitHooks(attempt, box, undefined, site)) ?? {};
    if (complaint) throw failure("hook_failed", complaint);
    return closing?.message ?? repo.hooks?.message ?? "";
  } finally {
    cancel();
    removeTree(root);
  }
}
