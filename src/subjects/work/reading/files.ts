import { git, tryGit } from "../../../ground/host/git.ts";
import type { Ground } from "../../../ground/ledger/subject.ts";
import { generatedAmong, LOCKFILE, looksGenerated } from "../../../ground/project/generated.ts";
import { FILE_LISTING, FILE_PATCHES, lacksPatch, namesOf } from "../../../ground/protocol/diff.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { ChangedFile, Side } from "../../../ground/protocol/methods/reading.ts";
import type { ParsedParams, Result } from "../../../ground/protocol/methods.ts";
import { formatSize } from "../../../ground/protocol/wording.ts";
import type { TaskRow } from "../../tasks/row.ts";
import { boundedDiff, runningDiff, type Span, spanOf } from "../revisions/diffs.ts";
import { marksOn } from "../revisions/row.ts";
import { readListing } from "./listing.ts";

const MOST_FILES = 10_000;
/** In Base64 it must fit in what a connection may have waiting. */
const MOST_FILE_BYTES = 8 * 1024 * 1024;
/** A file with this many changed lines is folded, and so is one with a patch of this size. */
const LARGE = { lines: 20_000, bytes: 1024 * 1024 };
/** The patches of one answer. A connection carries nothing else meanwhile, and must not seem dead on a slow network. */
const PAGE_BYTES = 1024 * 1024;
/** How many folded files git is told to pass over. That keeps its arguments short. */
const MOST_EXCLUDED = 500;
const SUBMODULE = "160000";

const keyOf = (file: ChangedFile): string => namesOf(file).join("\0");

/** A program's source may be named `file-lock.ts`, so only the endings of data count. */
const isLockfile = (path: string): boolean =>
  (LOCKFILE.test(path) && /(\.lock|\.lockb|\.lockfile|\.(json|ya?ml|hcl|toml))$/.test(path)) ||
  /(^|\/)go\.(work\.)?sum$/.test(path);

function foldOf(file: ChangedFile, generated?: Set<string>): ChangedFile["folded"] {
  const { path, old, new: now, insertions, deletions, binary } = file;
  if (binary) return undefined;
  if (isLockfile(path)) return "lockfile";
  if (generated?.has(path) || looksGenerated(path)) return "generated";
  const growth = Math.abs((now?.bytes ?? 0) - (old?.bytes ?? 0));
  return insertions + deletions > LARGE.lines || growth > LARGE.bytes ? "large" : undefined;
}

const literally = (name: string): string => `:(literal)${name}`;

export async function listFiles({ mirror, from, to }: Span, paths: string[] = []): Promise<ChangedFile[]> {
  return readListing(await git(mirror, [...FILE_LISTING, from, to, "--", ...paths.map(literally)]), false);
}

async function weigh(mirror: string, files: ChangedFile[]): Promise<void> {
  const versions = files.flatMap((file) => [file.old ?? [], file.new ?? []].flat());
  const blobs = versions.filter(({ mode }) => mode !== SUBMODULE);
  if (blobs.length === 0) return;
  const stdin = Buffer.from(blobs.map(({ blob }) => `${blob}\n`).join(""));
  const sizes = (await git(mirror, ["cat-file", "--batch-check=%(objectsize)"], { stdin })).split("\n");
  for (const [index, version] of blobs.entries()) version.bytes = Number(sizes[index]);
}

/** Gives these files their patches, as far as they fit. */
async function addPatches(
  { mirror, from, to }: Span,
  files: ChangedFile[],
  pathspecs: string[],
  maxBytes?: number,
): Promise<void> {
  const args = [...FILE_PATCHES, from, to, "--", ...pathspecs];
  const { diff, truncated } = await boundedDiff(mirror, args, { maxBytes });
  const patches = new Map(readListing(diff, truncated).map((file) => [keyOf(file), file.patch]));
  for (const file of files) if (!file.binary) file.patch = patches.get(keyOf(file));
}

export function fileAt(files: ChangedFile[], task: TaskRow, path: string): ChangedFile {
  const file = files.find((one) => one.path === path) ?? files.find((one) => one.oldPath === path);
  if (file) return file;
  throw new ColibriError("NOT_FOUND", `Task ${task.id} does not change ${path}. See: colibri diff ${task.id} --stat`);
}

/** A task's changes file by file. No one file can crowd the others out: a folded one has a patch only when named. */
export async function filesOf(
  ground: Ground,
  task: TaskRow,
  params: ParsedParams<"task.files">,
): Promise<Result<"task.files">> {
  const { paths: named } = params;
  const running = await runningDiff(ground, task, params, { byFile: true });
  if (running) {
    const all = readListing(running.diff, running.truncated);
    for (const file of all) file.folded = foldOf(file) ?? (lacksPatch(file) ? "large" : undefined);
    const files = all.filter(({ path }) => named?.includes(path) ?? true);
    return { files, live: true, truncated: running.truncated && all.every(({ patch }) => patch === undefined) };
  }

  const span = await spanOf(ground, task, params);
  const { mirror, base, revision } = span;
  const all = await listFiles(span, named);
  const files = all.slice(0, MOST_FILES);
  const paths = files.map(({ path }) => path);
  // The base says what is generated, or a change could fold its own lines away.
  const [generated] = await Promise.all([generatedAmong(mirror, base, paths), weigh(mirror, files)]);
  const declared = new Set(generated);
  for (const file of files) file.folded = foldOf(file, declared);

  if (named) {
    await addPatches(span, files, named.map(literally), PAGE_BYTES);
    // Asking again must get somewhere, so the first file may be larger than a page.
    const first = files.find(({ binary }) => !binary);
    if (first && lacksPatch(first)) await addPatches(span, [first], namesOf(first).map(literally));
  } else {
    const [folded, open] = [files.filter((file) => file.folded), files.filter((file) => !file.folded)];
    const excluded = folded.slice(0, MOST_EXCLUDED).flatMap(namesOf);
    await addPatches(
      span,
      open,
      excluded.map((name) => `:(exclude,literal)${name}`),
      PAGE_BYTES,
    );
  }
  return { files, live: false, truncated: all.length > MOST_FILES, marks: revision && marksOn(revision) };
}

/** One side of a changed file, one character a byte. */
export async function contentOf(mirror: string, file: ChangedFile, side: Side): Promise<{ blob: string; raw: string }> {
  const version = file[side];
  if (!version) throw new ColibriError("NOT_FOUND", `${file.path} ${side === "old" ? "is new" : "was deleted"}.`);
  const { blob, mode } = version;
  if (mode === SUBMODULE) return { blob, raw: `Subproject commit ${blob}\n` };
  const { exitCode, stdout, stderr } = await tryGit(mirror, ["cat-file", "blob", blob], {
    raw: true,
    maxBytes: MOST_FILE_BYTES,
  });
  if (stdout.length > MOST_FILE_BYTES)
    throw new ColibriError(
      "LIMIT_EXCEEDED",
      `${file.path} is over ${formatSize(MOST_FILE_BYTES)}. Use git to read it.`,
    );
  if (exitCode !== 0) throw new ColibriError("INVALID_REPO", `${file.path} could not be read: ${stderr.trim()}`);
  return { blob, raw: stdout };
}

/** Only a file that the task changes can be read, so this opens no more of the repository than a diff does. */
export async function fileOf(
  ground: Ground,
  task: TaskRow,
  params: ParsedParams<"task.file">,
): Promise<Result<"task.file">> {
  const span = await spanOf(ground, task, params);
  const { blob, raw } = await contentOf(span.mirror, fileAt(await listFiles(span), task, params.path), params.side);
  return { blob, base64: btoa(raw) };
}
