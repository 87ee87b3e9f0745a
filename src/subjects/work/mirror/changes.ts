import { git, tryGit } from "../../../ground/host/git.ts";
import type { Ground } from "../../../ground/ledger/subject.ts";
import { type Diff, type DiffQuestion, diffArguments, PLAIN_DIFF } from "../../../ground/protocol/diff.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { Changes } from "../../../ground/protocol/task.ts";
import { laneOf, requestOf, type TaskRow, workOf } from "../../tasks/row.ts";
import { liveDiff } from "./live-diffs.ts";
import { hasCommit, mirrorOf } from "./mirror.ts";

const MOST_PATHS = 200;
const MAX_DIFF_BYTES = 8 * 1024 * 1024;

/** Files through which an agent could make a check pass without doing the work. */
const CHECK_PATHS = [
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|testdata|e2e|\.ci|\.circleci)\//i,
  /(^|\/)(tests?|conftest|test[_-][^/]*|[^/]*[._-](tests?|spec))\.\w+$/i,
  /(^|\/)\w+Tests?\.\w+$/,
  /(^|\/)(jest|vitest|playwright|cypress|karma|eslint)\.conf(ig)?\.\w+$/,
  /(^|\/)(\.mocharc|\.eslintrc|\.golangci|tsconfig|biome|phpunit)[^/]*$/,
  /(^|\/)(package\.json|bunfig\.toml|pyproject\.toml|pytest\.ini|tox\.ini|noxfile\.py|setup\.cfg|\.rspec)$/,
  /(^|\/)(GNUmakefile|[Mm]akefile|[Jj]ustfile|Rakefile|\.gitlab-ci\.yml)$|^\.github\/workflows\//,
];

export async function measureChanges(mirror: string, base: string, head: string): Promise<Changes> {
  const output = await git(mirror, [...PLAIN_DIFF, "--numstat", "--no-renames", "-z", base, head]);
  const files = [...output.matchAll(/([\d-]+)\t([\d-]+)\t([^\0]*)\0/g)];
  const total = (column: number): number => files.reduce((sum, file) => sum + (Number(file[column]) || 0), 0);
  const paths = files.map(([, , , path = ""]) => path);
  return {
    files: files.length,
    insertions: total(1),
    deletions: total(2),
    paths: paths.slice(0, MOST_PATHS),
    checkPaths: paths.filter((path) => CHECK_PATHS.some((pattern) => pattern.test(path))).slice(0, MOST_PATHS),
  };
}

/** What a running task has changed so far, or else its saved work. */
export async function diffOf(ground: Ground, task: TaskRow, { stat, raw }: Omit<DiffQuestion, "base">): Promise<Diff> {
  const source = laneOf(task).repo;
  if (source === undefined) {
    throw new ColibriError("CONFLICT", `Task ${task.id} has no repository. For its files: colibri show ${task.id}`);
  }
  const { base = requestOf(task).base, head } = workOf(task);
  const live = base && task.live_attempt && (await liveDiff(task.live_attempt, { base, stat, raw }));
  if (live) return live;
  if (!base || !head) return { diff: "", truncated: false };
  const mirror = mirrorOf(ground.paths, source);
  const { exitCode, stdout, stderr } = await tryGit(mirror, [...diffArguments(stat), base, head], {
    maxBytes: MAX_DIFF_BYTES,
    raw,
  });
  if (exitCode !== 0 && stderr !== "") {
    if (await hasCommit(mirror, head)) throw new ColibriError("INVALID_REPO", `git diff failed: ${stderr.trim()}`);
    throw new ColibriError("NOT_FOUND", `The work of task ${task.id} is no longer kept (retention.mirror_age).`);
  }
  return { diff: stdout.slice(0, MAX_DIFF_BYTES), truncated: exitCode !== 0 || stdout.length > MAX_DIFF_BYTES };
}
