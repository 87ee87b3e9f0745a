import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { removeTree } from "../../../ground/host/files.ts";
import { askGit, git, tryGit } from "../../../ground/host/git.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";

const DEADLINE_MS = 120_000;

/** A file as a tree holds it. */
export interface Blob {
  path: string;
  oid: string;
}

/** Git's filters as a checkout has them, at work on the mirror's objects. Nothing is written to the checkout. */
export class Filters implements Disposable {
  /** The filters that the user's own config has a program for. */
  readonly cleaning: Set<string>;
  readonly smudging: Set<string>;
  readonly mirror: string;
  readonly source: string;
  private readonly scratch = mkdtempSync(join(tmpdir(), "colibri-filters-"));

  private constructor(mirror: string, source: string, settings: string) {
    const having = (kind: string): Set<string> =>
      new Set(
        settings.match(new RegExp(String.raw`(?<=(^|\0)filter\.)[\w][\w.-]*(?=\.(${kind}|process)\n[^\0])`, "g")),
      );
    this.cleaning = having("clean");
    this.smudging = having("smudge");
    this.mirror = mirror;
    this.source = source;
  }

  static async of(mirror: string, source: string): Promise<Filters> {
    return new Filters(mirror, source, (await askGit(source, ["config", "-z", "--get-regexp", "^filter[.]"])) ?? "");
  }

  /** Runs git in the checkout, with the mirror's objects and an index of its own. */
  git(args: string[], input?: string): Promise<string> {
    const env = { GIT_OBJECT_DIRECTORY: join(this.mirror, "objects"), GIT_INDEX_FILE: join(this.scratch, "index") };
    const plain = ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"];
    return git(this.source, [...plain, ...args], { env, stdin: Buffer.from(input ?? "") });
  }

  /** By path, the filter that a commit's attributes name, or with no commit the checkout's own. */
  async namedFor(paths: string[], commit?: string): Promise<Map<string, string>> {
    if (commit) await this.git(["read-tree", commit]);
    const args = ["check-attr", "-z", "--stdin", "filter"];
    const input = paths.map((path) => `${path}\0`).join("");
    const found = commit
      ? await this.git([...args, "--cached"], input)
      : await git(this.source, args, { stdin: Buffer.from(input) });
    const named = [...found.matchAll(/([^\0]*)\0filter\0([^\0]*)\0/g)].map(
      ([, path = "", name = ""]) => [path, name] as const,
    );
    return new Map(named.filter(([, name]) => !["unspecified", "unset", "set"].includes(name)));
  }

  /** Every filter that these commits' attributes mention. */
  async mentionedIn(commits: string[]): Promise<Set<string>> {
    const search = [
      "grep",
      "-a",
      "-h",
      "-o",
      "-E",
      "filter=[^[:space:]]+",
      ...commits,
      "--",
      ":(glob)**/.gitattributes",
    ];
    const { exitCode, stdout, stderr } = await tryGit(this.mirror, [
      "-c",
      "color.ui=never",
      "-c",
      "color.grep=never",
      ...search,
    ]);
    if (exitCode > 1) throw new ColibriError("INVALID_REPO", `git could not read the attributes: ${stderr.trim()}`);
    return new Set(stdout.match(/(?<=filter=)\S+/g));
  }

  /** Stores a file as `git add` would, and gives its object. */
  async clean(filter: string, { path, oid }: Blob): Promise<string> {
    const { stdout } = await tryGit(this.mirror, ["cat-file", "blob", oid], { raw: true });
    return (await this.run(filter, path, ["hash-object", "-w", "--stdin"], Buffer.from(stdout, "latin1"))).trim();
  }

  /** A stored file as `git checkout` would write it. */
  async smudge(filter: string, { path, oid }: Blob): Promise<Buffer> {
    return Buffer.from(await this.run(filter, path, ["cat-file", "--filters", oid]), "latin1");
  }

  /** The program runs in the user's checkout, so a script that it names is the user's copy, and never the agent's. */
  private async run(filter: string, path: string, [command = "", ...args]: string[], stdin?: Buffer): Promise<string> {
    const failed = (cause: string): ColibriError =>
      new ColibriError("INVALID_REPO", `The git filter ${filter} failed on ${path}: ${cause}`);
    if (path.startsWith("-")) throw failed("it would take that name for an option.");
    // This applies where the checkout's attributes name no filter, as for a pattern that the work adds.
    const attributes = join(this.scratch, "attributes");
    writeFileSync(attributes, `* filter=${filter}\n`);
    const settings = [`core.attributesFile=${attributes}`, `filter.${filter}.required=true`, "core.autocrlf=false"];
    const { exitCode, stdout, stderr } = await tryGit(
      this.source,
      [...settings.flatMap((setting) => ["-c", setting]), command, `--path=${path}`, ...args],
      { env: { GIT_OBJECT_DIRECTORY: join(this.mirror, "objects") }, stdin, raw: true, timeoutMs: DEADLINE_MS },
    );
    if (exitCode !== 0) throw failed(stderr.trim());
    return stdout;
  }

  [Symbol.dispose](): void {
    removeTree(this.scratch);
  }
}
