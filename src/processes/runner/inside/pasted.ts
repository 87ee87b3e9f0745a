import { existsSync } from "node:fs";
import { basename } from "node:path";
import { encrypts, lfsOidIn, POINTER_BYTES } from "../../../ground/host/given.ts";
import { secretsInFiles, WITHHELD } from "../../../ground/host/secret-values.ts";
import { git, type IndexEntry, spawnGit } from "./git.ts";

const LFS_OBJECTS = ".git/lfs/objects";
/** Objects are read into memory. */
const AT_ONCE = 100;

function contentOf(oids: string[], format: string): Buffer {
  const { success, stdout, stderr } = spawnGit(["cat-file", `--batch=${format}`], `${oids.join("\n")}\n`);
  if (!success) throw new Error(`git cat-file: ${stderr.toString().trim()}`);
  return stdout;
}

const bytesOf = (text: string): string => Buffer.from(text).toString("latin1");

/** The secrets of the copied files, and where else they have come to be. */
export class PastedSecrets {
  /** By value, its name. */
  private readonly names: Map<string, string>;
  private readonly known = new Map<string, boolean>();
  private readonly commits: string[];

  /** A value that one of `commits` has already is no secret. */
  constructor(copied: string, commits: string[]) {
    this.names = secretsInFiles(copied);
    this.commits = [...new Set(commits)];
  }

  areIn(oids: string[]): boolean {
    if (this.names.size === 0) return false;
    this.addPointers();
    for (let at = 0; at < oids.length; at += AT_ONCE) {
      if (this.foundIn(contentOf(oids.slice(at, at + AT_ONCE), "%(objectname)")).length > 0) return true;
    }
    return false;
  }

  /** Puts a mark in the place of each secret in these entries of the index. The files themselves stay as they are. */
  withhold(entries: IndexEntry[], inBase: Set<string>): void {
    if (this.names.size === 0) return;
    this.addPointers();
    const changed = entries.filter(
      ({ mode, oid, path }) => mode !== "160000" && !(inBase.has(oid) && inBase.has(path)),
    );
    const updates: string[] = [];
    for (let at = 0; at < changed.length; at += AT_ONCE) {
      const some = changed.slice(at, at + AT_ONCE);
      const isClean =
        this.foundIn(
          contentOf(
            some.map(({ oid }) => oid),
            "%(objectname)",
          ),
        ).length === 0;
      for (const { mode, oid, path } of some) {
        const staged = isClean || isEncrypted(path) ? undefined : spawnGit(["cat-file", "blob", oid]).stdout;
        const content = staged && this.marked(staged);
        // The daemon would store a marked pointer as another LFS file, where the mark would not show.
        const pointed = staged && staged.length < POINTER_BYTES && lfsOidIn(String(staged));
        const name = this.marked(Buffer.from(content && pointed ? `${path}.${pointed}` : path))?.toString();
        if (name) updates.push(`0 ${oid}\t${path}\0`);
        const blob = content && git(["hash-object", "-w", "--no-filters", "--stdin"], content);
        if (name || blob) updates.push(`${mode} ${blob ?? oid}\t${name ?? path}\0`);
      }
    }
    if (updates.length > 0) git(["update-index", "-z", "--index-info"], updates.join(""));
  }

  private marked(content: Buffer): Buffer | undefined {
    const found = this.foundIn(content);
    if (found.length === 0) return undefined;
    const mark = (text: string, value: string): string =>
      text.replaceAll(bytesOf(value), WITHHELD + this.names.get(value));
    return Buffer.from(found.reduce(mark, content.toString("latin1")), "latin1");
  }

  private foundIn(content: Buffer): string[] {
    return [...this.names.keys()].filter((value) => content.includes(value) && !this.isKnown(value));
  }

  private isKnown(value: string): boolean {
    const search = ["grep", "--quiet", "--fixed-strings", "-f", "-", ...this.commits, "--"];
    return this.known.getOrInsertComputed(value, () => spawnGit(search, value).success);
  }

  /** The pointer to an LFS object that holds a secret would take that object along, so it counts as the secret. */
  private addPointers(): void {
    if (!existsSync(LFS_OBJECTS)) return;
    const holders = (values: string[]): string[] =>
      Bun.spawnSync(["grep", "-rlF", "-f", "-", LFS_OBJECTS], { stdin: Buffer.from(values.join("\n")) })
        .stdout.toString()
        .split("\n")
        .filter(Boolean);
    if (holders([...this.names.keys()]).length === 0) return;
    for (const [value, name] of [...this.names]) {
      for (const file of holders([value])) if (!this.isKnown(value)) this.names.set(basename(file), name);
    }
  }
}

/** The daemon encrypts such a file as it takes the work in, or else refuses the work. */
const isEncrypted = (path: string): boolean =>
  encrypts(git(["check-attr", "-z", "filter", "--", path]).split("\0")[2] ?? "");
