import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { constants, open } from "node:fs/promises";
import { join } from "node:path";
import { copyHooks } from "../../../ground/host/commit-hooks.ts";
import { syncPath } from "../../../ground/host/files.ts";
import { git } from "../../../ground/host/git.ts";
import { givenIn, givenTips } from "../../../ground/host/given.ts";
import { unseal } from "../../../ground/host/sealing.ts";
import { withSubmodules } from "../../../ground/host/submodules.ts";
import { MAX_TAR_BYTES, packTar, packTaskFiles } from "../../../ground/host/tar.ts";
import { attemptDirectory, taskDirectory } from "../../../ground/host/task-directory.ts";
import { Turns } from "../../../ground/host/turns.ts";
import type { Ground, Handlers } from "../../../ground/ledger/subject.ts";
import { commitsOf, hasOwnFiles } from "../../../ground/protocol/attempt-spec.ts";
import { CHUNK_BYTES, OUTBOUND } from "../../../ground/protocol/away.ts";
import type { Caller } from "../../../ground/protocol/caller.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { Result } from "../../../ground/protocol/methods.ts";
import { formatSize } from "../../../ground/protocol/wording.ts";
import { liveAttemptOf, specOf } from "../../tasks/attempt-row.ts";

const GZIP_FIRST_BYTE = 0x1f;

/** A bare pack, since a bundle cannot hold the history of a shallow clone. */
async function packCommits(mirror: string, commits: string[], have: string[], root: string): Promise<void> {
  const lines = (words: string[]): { stdin: Buffer } => ({
    stdin: Buffer.from(words.map((word) => `${word}\n`).join("")),
  });
  const found = await git(mirror, ["cat-file", "--batch-check=%(objectname) %(objecttype)"], lines(have));
  const shared = [...found.matchAll(/^(\w+) commit$/gm)].map(([, commit]) => `^${commit}`);
  const args = [
    "pack-objects",
    "--quiet",
    "--revs",
    "--missing=allow-promisor",
    "--delta-base-offset",
    join(root, "commits"),
  ];
  const name = await git(mirror, args, lines([...commits, ...shared]));
  renameSync(join(root, `commits-${name}.pack`), join(root, "commits.pack"));
}

/** Carries files to and from runners on other machines. Each call is safe to repeat, and none works for an attempt that has ended. */
export function transferHandlers({ ledger, paths }: Ground): Handlers {
  const packing = new Turns();
  const rootOf = (caller: Caller): string => {
    const { root } = attemptDirectory(paths.state, liveAttemptOf(ledger, caller).id);
    mkdirSync(root, { recursive: true, mode: 0o700 });
    return root;
  };

  const pack = async (have: string[], caller: Caller): Promise<Result<"attempt.pack">> => {
    const root = rootOf(caller);
    const spec = specOf(liveAttemptOf(ledger, caller));
    const { repo, taskId } = spec;
    for (const file of OUTBOUND) rmSync(join(root, file), { force: true });
    const commits = repo ? [...(await withSubmodules(repo.mirror, commitsOf(repo))), ...givenTips(repo.mirror)] : [];
    if (repo && !commits.every((commit) => have.includes(commit))) await packCommits(repo.mirror, commits, have, root);
    if (repo) await packTar(join(root, "given.tar"), givenIn(join(repo.mirror, "objects")), ["."], []);
    if (repo) await packTar(join(root, "copies.tar"), repo.source, repo.copy, ["-h"]);
    if (repo?.hooks) {
      await copyHooks(repo.source, join(root, "hooks"));
      await packTar(join(root, "hooks.tar"), join(root, "hooks"), ["."], []);
    }
    const task = taskDirectory(paths.state, taskId);
    if (!repo) unseal(task);
    if (!hasOwnFiles(spec)) await packTaskFiles(join(root, "files.tar"), task, repo !== undefined);
    const shallow = repo && join(repo.mirror, "shallow");
    return {
      files: OUTBOUND.filter((file) => existsSync(join(root, file))),
      commits,
      shallow: shallow && existsSync(shallow) ? readFileSync(shallow, "utf8") : "",
    };
  };

  return {
    // A repeat, after a lost connection, must not write the files while the first call still does.
    "attempt.pack": { act: ({ have }, caller) => packing.take(() => pack(have, caller), caller.attempt) },
    "attempt.download": {
      async read({ file, offset }, caller) {
        const chunk = Bun.file(join(rootOf(caller), file)).slice(offset, offset + CHUNK_BYTES);
        return { base64: Buffer.from(await chunk.arrayBuffer()).toString("base64") };
      },
    },
    "attempt.upload": {
      async act({ file, offset, base64, last }, caller) {
        const root = rootOf(caller);
        const chunk = Buffer.from(base64, "base64");
        const end = offset + chunk.length;
        const limit = file === "returned.tar" ? MAX_TAR_BYTES : specOf(liveAttemptOf(ledger, caller)).limits.disk;
        if (end > limit) throw new ColibriError("LIMIT_EXCEEDED", `${file} may take at most ${formatSize(limit)}.`);
        // It would be unpacked all the same, to any size.
        if (offset === 0 && chunk[0] === GZIP_FIRST_BYTE) {
          throw new ColibriError("INVALID_PARAMS", `${file} may not be compressed.`);
        }
        await using handle = await open(join(root, file), constants.O_WRONLY | constants.O_CREAT, 0o600);
        const { bytesWritten } = await handle.write(chunk, 0, chunk.length, offset);
        if (bytesWritten < chunk.length) throw new ColibriError("STORAGE_FULL", "The gateway's disk is full.");
        if (!last) return {};
        await handle.truncate(end);
        await handle.sync();
        syncPath(root);
        return {};
      },
    },
  };
}
