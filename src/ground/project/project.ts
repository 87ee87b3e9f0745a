import { posix } from "node:path";
import { messageOf } from "../protocol/errors.ts";
import { isJsonObject } from "../protocol/json-object.ts";
import type { Committed, CommittedFile } from "./committed.ts";

export type Fields = Record<string, unknown>;

export const fieldsOf = (value: unknown): Fields => (isJsonObject(value) ? value : {});

/** Something of the repository's that runs without a tool call, and so without the gate. */
export interface Runnable {
  kind: "hook" | "MCP server" | "extension";
  /** The hook's event, the server's name or the extension's path. */
  name: string;
  source: string;
  definition: Fields;
  /** The package whose settings it is in, and where it runs, or "". */
  directory: string;
  /** The committed files that it names. */
  files: Map<string, CommittedFile>;
  /** Covers its definition and those files. The operator lists it in `trust`. */
  digest: string;
}

/** What a commit holds for one harness, beyond the instruction files that the harness reads from its workspace. */
export class Project {
  /** The harness gets a read-only copy of these, by their paths, so that its agent cannot change them. */
  readonly files = new Map<string, { bytes: Buffer | string; executable?: boolean }>();
  /** Those of the repository's settings that cannot widen what an agent may do. */
  readonly settings: Fields = {};
  readonly runnables: Runnable[] = [];
  readonly leftOut: { what: string; why: string }[] = [];
  readonly tree: Committed;
  /** The package of a monorepo that the task is for, or "". */
  readonly directory: string;

  constructor(tree: Committed, directory: string) {
    this.tree = tree;
    this.directory = directory;
  }

  /** The path of a file or folder in the package, or else at the top, if the commit has either. */
  async find(name: string): Promise<string | undefined> {
    for (const path of new Set([posix.join(this.directory, name), name])) {
      if ((await this.tree.under(path)).size > 0) return path;
    }
    return undefined;
  }

  /** Reads a JSON or TOML file. One that is missing or broken has no fields. */
  async parse(path: string | undefined): Promise<Fields> {
    const text = path && (await this.tree.text(path));
    try {
      return text ? fieldsOf(path.endsWith(".toml") ? Bun.TOML.parse(text) : Bun.JSONC.parse(text)) : {};
    } catch (error) {
      this.leftOut.push({ what: path ?? "", why: `It cannot be read: ${messageOf(error)}` });
      return {};
    }
  }

  /** Gives the fields that `kept` matches, and notes the rest as left out. */
  sift(fields: Fields, kept: RegExp, source: string): Fields {
    const dropped = Object.keys(fields).filter((key) => !kept.test(key) && key !== "$schema");
    const why = "Colibri's config decides the model, the environment and what an agent may do.";
    if (dropped.length > 0) this.leftOut.push({ what: `${dropped.join(", ")} in ${source}`, why });
    return Object.fromEntries(Object.entries(fields).filter(([key]) => kept.test(key)));
  }

  /** Takes files into the copy. One that is there already stays. */
  async pin(files: [path: string, file: CommittedFile][]): Promise<void> {
    const contents = await this.tree.read(files.map(([, { oid }]) => oid));
    for (const [index, [path, { executable }]] of files.entries()) {
      if (!this.files.has(path)) this.files.set(path, { bytes: contents[index] ?? "", executable });
    }
  }

  async addRunnable(kind: Runnable["kind"], name: string, source: string, definition: Fields): Promise<void> {
    const words = [definition.command, definition.args].flat().join(" ");
    const directory = source.replace(/(^|\/)\.(claude\/|codex\/|pi\/|mcp\.json).*/, "");
    const named = new Map<string, CommittedFile>();
    for (const word of new Set(words.match(/[\w@.+$/-]+/g))) {
      const spelt = word.replace(/^(\$\w+)?\.?\//, "");
      const path = [posix.join(directory, spelt), spelt].find((one) => this.tree.entries.has(one));
      // A script among a harness's own files is likely to use its neighbours.
      const scope = path && (/^(.*\/)?\.(claude|codex|pi)\/[^/]+(?=\/)/.exec(path)?.[0] ?? path);
      if (scope) for (const [rest, file] of await this.tree.under(scope)) named.set(scope + rest, file);
    }
    const content = JSON.stringify([kind, name, definition, [...named].map(([path, { oid }]) => [path, oid])]);
    const digest = Bun.SHA256.hash(content, "hex").slice(0, 20);
    this.runnables.push({ kind, name, source, definition, directory, files: named, digest });
  }

  async addServers(servers: unknown, source = ""): Promise<void> {
    for (const [name, server] of Object.entries(fieldsOf(servers))) {
      if (name !== "colibri") await this.addRunnable("MCP server", name, source, fieldsOf(server));
      else this.leftOut.push({ what: `MCP server colibri in ${source}`, why: "Agents have Colibri's tools already." });
    }
  }

  /** Claude Code and Codex word their hooks alike. */
  async addHooks(hooks: unknown, source = ""): Promise<void> {
    for (const [event, groups] of Object.entries(fieldsOf(hooks))) {
      for (const { matcher, hooks: handlers = [] } of [groups].flat().map(fieldsOf)) {
        for (const handler of [handlers].flat().map(fieldsOf)) {
          if (event !== "PermissionRequest" && (handler.type === "command" || handler.type === "prompt")) {
            await this.addRunnable("hook", event, source, { ...handler, matcher });
          } else {
            const why = "It could permit or change a call in the gate's place.";
            this.leftOut.push({ what: `${event} hook of type ${handler.type} in ${source}`, why });
          }
        }
      }
    }
  }
}
