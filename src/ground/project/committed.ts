import { posix } from "node:path";
import { git } from "../host/git.ts";

const LINK = "120000";
const GITLINK = "160000";
const EXECUTABLE = "100755";
const MOST_LINKS = 8;

export interface CommittedFile {
  oid: string;
  executable: boolean;
}

/** The files of one commit, read on the host from a repository that no agent can write. */
export class Committed {
  readonly entries = new Map<string, { mode: string; oid: string }>();
  /** By path, the commit of each submodule. */
  readonly submodules = new Map<string, string>();
  private readonly repository: string;

  private constructor(repository: string) {
    this.repository = repository;
  }

  static async at(repository: string, commit: string): Promise<Committed> {
    const tree = new Committed(repository);
    for (const line of (await git(repository, ["ls-tree", "-r", "-z", "--full-tree", commit])).split("\0")) {
      const [, mode = "", oid = "", path = ""] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(line) ?? [];
      if (mode === GITLINK) tree.submodules.set(path, oid);
      // A crafted tree can hold a name that would lead out of the directory that it is written to.
      else if (path && !/(^|\/)\.\.?(\/|$)/.test(path)) tree.entries.set(path, { mode, oid });
    }
    return tree;
  }

  /** What lies at `path` or beneath it, by the rest of its path: "" for a file. Links are followed within the commit. */
  async under(path: string, links = 0): Promise<Map<string, CommittedFile>> {
    const found = new Map<string, CommittedFile>();
    for (const [name, { mode, oid }] of this.entries) {
      const isBelow = name.startsWith(path) && (name.length === path.length || name[path.length] === "/");
      if (isBelow && mode !== LINK) found.set(name.slice(path.length), { oid, executable: mode === EXECUTABLE });
      if (mode !== LINK || links >= MOST_LINKS || !(isBelow || path.startsWith(`${name}/`))) continue;
      const target = posix.join(posix.dirname(name), String((await this.read([oid]))[0]), path.slice(name.length));
      for (const [rest, file] of await this.under(target.replace(/\/$/, ""), links + 1)) {
        found.set(name.slice(path.length) + rest, file);
      }
    }
    return found;
  }

  async text(path: string): Promise<string | undefined> {
    const file = (await this.under(path)).get("");
    return file && new TextDecoder().decode((await this.read([file.oid]))[0]);
  }

  async read(oids: string[]): Promise<Buffer[]> {
    if (oids.length === 0) return [];
    const stdin = Buffer.from(`${oids.join("\n")}\n`);
    const printed = await git(this.repository, ["cat-file", "--batch=%(objectsize)"], { stdin, raw: true });
    let at = 0;
    return oids.map(() => {
      const start = printed.indexOf("\n", at) + 1;
      const end = start + Number(printed.slice(at, start));
      at = end + 1;
      return Buffer.from(printed.slice(start, end), "latin1");
    });
  }
}
