// The trees that experiments run on are commits in the mirror, so each gets its workspace and setup as any commit does.
import { git, tryGit } from "../../../ground/host/git.ts";
import { withIndex } from "../../../ground/project/generated.ts";
import { PLAIN_DIFF } from "../../../ground/protocol/diff.ts";

/** A larger file is taken whole from one side or the other, and is never read. */
const MOST_TEXT_BYTES = 1024 * 1024;

/** A file in a commit. Its `text` has one character a byte, so that any encoding survives an edit. */
export interface Version {
  mode: string;
  /** Absent from a version that was made here, and is in no commit yet. */
  blob?: string;
  text?: string;
}

export interface Change {
  path: string;
  before?: Version;
  after?: Version;
}

/** By path: the version to put there, or undefined to remove it. */
export type Edits = Map<string, Version | undefined>;

const FIXED_IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Colibri"],
    [`GIT_${role}_EMAIL`, "colibri@localhost"],
    [`GIT_${role}_DATE`, "2000-01-01T00:00:00Z"],
  ]),
);

const fields = (output: string): string[] => output.split("\0").filter(Boolean);

export class Trees {
  readonly mirror: string;
  private readonly keepAs?: string;
  private readonly known = new Map<string, Promise<string>>();

  /** `keepAs` is a ref that holds the newest composed commit, so that pruning the mirror cannot take it meanwhile. */
  constructor(mirror: string, keepAs?: string) {
    this.mirror = mirror;
    this.keepAs = keepAs;
  }

  treeOf(commit: string): Promise<string> {
    return this.known.getOrInsertComputed(commit, () => git(this.mirror, ["rev-parse", `${commit}^{tree}`]));
  }

  async files(commit: string): Promise<Map<string, Version>> {
    const entries = fields(await git(this.mirror, ["ls-tree", "-r", "-z", commit]));
    return new Map(
      entries.map((entry) => {
        const [mode = "", , blob = ""] = entry.split(/[ \t]/, 3);
        return [entry.slice(entry.indexOf("\t") + 1), { mode, blob }];
      }),
    );
  }

  /** Fills in the `text` of those that are ordinary files of text. */
  async read(versions: (Version | undefined)[]): Promise<void> {
    const batch = async (flag: string, wanted: Version[]): Promise<string> => {
      const stdin = Buffer.from(wanted.map(({ blob }) => `${blob}\n`).join(""));
      return wanted.length > 0 ? git(this.mirror, ["cat-file", flag], { stdin, raw: true }) : "";
    };
    const files = versions.filter((one): one is Version => Boolean(one?.mode.startsWith("100") && !one.text));
    const sizes = (await batch("--batch-check=%(objectsize)", files)).split("\n").map(Number);
    const small = files.filter((_, index) => (sizes[index] ?? 0) <= MOST_TEXT_BYTES);
    const contents = await batch("--batch=%(objectsize)", small);
    let at = 0;
    for (const version of small) {
      const start = contents.indexOf("\n", at) + 1;
      at = start + Number(contents.slice(at, start)) + 1;
      const text = contents.slice(start, at - 1);
      if (!text.includes("\0")) version.text = text;
    }
  }

  /** The paths of the files that hold one of these strings. */
  async holding(commit: string, strings: string[]): Promise<string[]> {
    if (strings.length === 0) return [];
    const stdin = Buffer.from(strings.join("\n"));
    const { stdout } = await tryGit(this.mirror, ["grep", "-lIFz", "-f", "-", commit], { stdin });
    return fields(stdout).map((found) => found.slice(commit.length + 1));
  }

  /** The hunks that turn one text into another, without a file header. */
  async patch(before = "", after = "", context = 0): Promise<string> {
    const blobs = await Promise.all([this.store(before), this.store(after)]);
    const patch = await git(this.mirror, [...PLAIN_DIFF, `-U${context}`, "--inter-hunk-context=0", ...blobs], {
      raw: true,
    });
    return patch.slice(patch.indexOf("\n@@") + 1);
  }

  /** For each file that was moved, its new path and its old one. */
  async renames(base: string, head: string): Promise<Map<string, string>> {
    const found = await git(this.mirror, [
      "diff-tree",
      "-r",
      "-z",
      "-M",
      "--diff-filter=R",
      "--name-status",
      base,
      head,
    ]);
    return new Map([...found.matchAll(/R\d+\0([^\0]*)\0([^\0]*)\0/g)].map(([, from = "", to = ""]) => [to, from]));
  }

  /** A child of `commit` with these edits. The same edits always give the same commit. */
  async compose(commit: string, edits: Edits): Promise<string> {
    if (edits.size === 0) return commit;
    const entries: string[] = [];
    for (const [path, edit] of edits) {
      if (!edit) entries.unshift(`0 ${"0".repeat(commit.length)}\t${path}\0`);
      else entries.push(`${edit.mode} ${edit.blob ?? (await this.store(edit.text ?? ""))}\t${path}\0`);
    }
    const tree = await withIndex(this.mirror, commit, async (env) => {
      await git(this.mirror, ["update-index", "-z", "--index-info"], { env, stdin: Buffer.from(entries.join("")) });
      return git(this.mirror, ["write-tree"], { env });
    });
    const composed = await git(this.mirror, ["commit-tree", "--no-gpg-sign", "-p", commit, "-m", "Experiment", tree], {
      env: FIXED_IDENTITY,
    });
    // It is only a precaution, and the daemon may be packing the refs.
    if (this.keepAs) await tryGit(this.mirror, ["update-ref", this.keepAs, composed]);
    return composed;
  }

  private store(text: string): Promise<string> {
    return git(this.mirror, ["hash-object", "-w", "--stdin"], { stdin: Buffer.from(text, "latin1") });
  }
}

/** A version's text as a person reads it. */
export const decoded = (text: string): string => Buffer.from(text, "latin1").toString();
