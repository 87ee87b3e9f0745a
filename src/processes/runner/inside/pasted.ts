import { existsSync } from "node:fs";
import { basename } from "node:path";
import { decryptedFiles, encrypts, lfsOidIn, POINTER_BYTES } from "../../../ground/host/given.ts";
import { givenSecrets, type Secret, searchFor, WITHHELD } from "../../../ground/host/secret-values.ts";
import { git, type IndexEntry, spawnGit, withIndexOf } from "./git.ts";

const LFS_OBJECTS = ".git/lfs/objects";
/** Objects are read into memory, so many at once. One that is larger is read alone. */
const AT_ONCE = { objects: 100, bytes: 32 * 1024 * 1024 };

export interface Copies {
  /** A directory of the files that were copied in, none of which may reach the branch. */
  copied?: string;
  /** The objects that the workspace borrows, among which its decrypted files lie. */
  objects: string;
  base: string;
  /** The work as it was last saved. */
  start: string;
}

export type GitObject = Pick<IndexEntry, "oid" | "path">;

function catFile(option: string, objects: GitObject[]): Buffer {
  const { success, stdout, stderr } = spawnGit(["cat-file", option], objects.map(({ oid }) => `${oid}\n`).join(""));
  if (!success) throw new Error(`git cat-file: ${stderr.toString().trim()}`);
  return stdout;
}

function* inBatches<One extends GitObject>(objects: One[]): Generator<One[]> {
  const sizes = String(catFile("--batch-check=%(objectsize)", objects)).split("\n");
  let [start, bytes] = [0, 0];
  for (let end = 1; end <= objects.length; end++) {
    bytes += Number(sizes[end - 1]);
    if (end < objects.length && end - start < AT_ONCE.objects && bytes + Number(sizes[end]) <= AT_ONCE.bytes) continue;
    yield objects.slice(start, end);
    [start, bytes] = [end, 0];
  }
}

const bytesOf = (text: string): string => Buffer.from(text).toString("latin1");

/** Those of the paths that the index's attributes, or with no options the workspace's, put under a filter that encrypts. */
function encryptedAmong(objects: GitObject[], options: string[]): string[] {
  const paths = objects.flatMap(({ path }) => (path ? `${path}\0` : [])).join("");
  const found = git(["check-attr", "-z", "--stdin", ...options, "filter"], paths).matchAll(
    /([^\0]*)\0filter\0([^\0]*)\0/g,
  );
  return [...found].flatMap(([, path = "", filter = ""]) => (encrypts(filter) ? path : []));
}

/** The secrets of copied and decrypted files, and where else they have come to be. */
export class PastedSecrets {
  /** By spelling. */
  private readonly secrets: Map<string, Secret>;
  private readonly known = new Map<Secret, boolean>();
  private readonly copies: Copies;

  constructor(copies: Copies) {
    this.secrets = givenSecrets(copies.copied, copies.objects);
    this.copies = copies;
  }

  /** The objects that would publish a secret, by their content or their path. */
  holders<One extends GitObject>(objects: One[]): One[] {
    if (this.secrets.size === 0) return [];
    this.addPointers();
    const holds = (some: One[]): boolean =>
      [catFile("--batch", some), Buffer.from(some.map(({ path }) => path).join("\0"))].some(
        (text) => this.foundIn(text).length > 0,
      );
    const found: One[] = [];
    for (const some of inBatches(objects)) {
      if (holds(some)) found.push(...some.filter((one) => holds([one])));
    }
    if (found.length === 0) return found;
    // The daemon encrypts the first as it takes the work in, and refuses work with the second under any other path.
    const encrypted = new Set([
      ...encryptedAmong(found, []),
      ...withIndexOf(this.copies.base, () => encryptedAmong(found, ["--cached"])),
    ]);
    const decrypted = git(
      ["hash-object", "--no-filters", "--stdin-paths"],
      decryptedFiles(this.copies.objects).join("\n"),
    );
    return found.filter(({ oid, path }) => !encrypted.has(path) && !decrypted.includes(oid));
  }

  /** Puts a mark in the place of each secret in these entries of the index. The files themselves stay as they are. */
  withhold(entries: IndexEntry[]): void {
    const updates = this.holders(entries).flatMap(({ mode, oid, path }) => {
      const staged = spawnGit(["cat-file", "blob", oid]).stdout;
      const content = this.marked(staged);
      // The daemon would store a marked pointer as another LFS file, where the mark would not show.
      const pointed = content && staged.length < POINTER_BYTES && lfsOidIn(String(staged));
      const name = this.marked(Buffer.from(pointed ? `${path}.${pointed}` : path)) ?? path;
      const blob = content ? git(["hash-object", "-w", "--no-filters", "--stdin"], content) : oid;
      return [`0 ${oid}\t${path}\0`, `${mode} ${blob}\t${name}\0`];
    });
    if (updates.length > 0) git(["update-index", "-z", "--index-info"], updates.join(""));
  }

  private marked(content: Buffer): Buffer | undefined {
    const found = this.foundIn(content);
    if (found.length === 0) return undefined;
    const mark = (text: string, value: string): string =>
      text.replaceAll(bytesOf(value), WITHHELD + this.secrets.get(value)?.name);
    return Buffer.from(found.reduce(mark, content.toString("latin1")), "latin1");
  }

  private foundIn(content: Buffer): string[] {
    return [...this.secrets].flatMap(([value, secret]) =>
      content.includes(value) && !this.isKnown(secret) ? value : [],
    );
  }

  /** A value that the user's commit has, or that the operator has committed since, is no secret. */
  private isKnown(secret: Secret): boolean {
    const { base, start } = this.copies;
    return this.known.getOrInsertComputed(secret, () => spawnGit(...searchFor(secret, [base, start])).success);
  }

  /** The pointer to an LFS object that holds a secret would take that object along, so it counts as the secret. */
  private addPointers(): void {
    if (!existsSync(LFS_OBJECTS)) return;
    const holders = (values: string[]): string[] =>
      Bun.spawnSync(["grep", "-rlF", "-f", "-", LFS_OBJECTS], { stdin: Buffer.from(values.join("\n")) })
        .stdout.toString()
        .split("\n")
        .filter(Boolean);
    if (holders([...this.secrets.keys()]).length === 0) return;
    for (const [value, secret] of [...this.secrets]) {
      for (const oid of holders([value]).map((file) => basename(file)))
        if (!this.isKnown(secret)) this.secrets.set(oid, { name: secret.name, spellings: [oid] });
    }
  }
}
