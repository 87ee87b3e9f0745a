import { existsSync, lstatSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { getNodeValue, type Node } from "jsonc-parser";
import { isWithin } from "../../host/files.ts";
import { type Replacement, targetOf, writeAside } from "../../host/user-files.ts";
import { ColibriError, messageOf } from "../../protocol/errors.ts";
import { isJsonObject } from "../../protocol/json-object.ts";
import { EDITORS, type Editor, type EditorName, type Launcher, zedTasks } from "./editors.ts";
import { JsoncText } from "./jsonc.ts";

const CLOSED_GUARDS = {
  COLIBRI_MCP_WRITE: undefined,
  COLIBRI_MCP_SPAWN: undefined,
  COLIBRI_MCP_EXTERNAL_CALL: undefined,
};

interface Setup extends Launcher {
  project?: string;
  /** Left out, the guards stay as the entry has them. */
  write?: boolean;
  remove?: boolean;
}

export interface FileChange {
  path: string;
  /** Colibri's own part of the file. */
  entries: unknown;
  /** The whole new text, unless the file stays as it is. */
  text?: string;
}

type Path = (string | number)[];
type Fields = Record<string, unknown>;

/** Sets these fields of the object at `path`, takes out those that are undefined, and leaves the others alone. */
function merge(file: JsoncText, path: Path, fields: Fields): void {
  for (const [key, value] of Object.entries(fields).reverse()) {
    const parent = file.at(path);
    if (parent?.type !== "object") throw new Error(`expected an object at ${path.join(".")}`);
    const node = file.at([...path, key]);
    if (!node) {
      if (value !== undefined) file.prepend(parent, value, key);
    } else if (value === undefined) file.remove(node);
    else if (isJsonObject(value)) merge(file, [...path, key], value);
    else if (!Bun.deepEquals(getNodeValue(node), value)) file.replace(node, value);
  }
}

const cannotEdit = (path: string, cause: unknown): ColibriError =>
  new ColibriError("INVALID_CONFIG", `${path} cannot be edited: ${messageOf(cause)}. No file was changed.`);

function edited(path: string, empty: "{}" | "[]", entries: unknown, edit: (file: JsoncText) => void): FileChange {
  try {
    const bytes = lstatSync(path, { throwIfNoEntry: false }) && readFileSync(path);
    const file = new JsoncText(new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes), empty);
    const before = file.text;
    edit(file);
    // Reading the root parses the result once more.
    return { path, entries, text: file.root && file.text !== before ? file.text : undefined };
  } catch (error) {
    throw cannotEdit(path, error);
  }
}

function settingsChange(path: string, sections: Record<string, Record<string, Fields>>, { remove }: Setup): FileChange {
  return edited(path, "{}", sections, (file) => {
    if (!remove) return merge(file, [], sections);
    for (const [key, entries] of Object.entries(sections)) {
      for (const name of Object.keys(entries)) {
        const entry = file.at([key, name]);
        if (entry) file.remove(entry);
        const section = file.at([key]);
        if (entry && section?.length === "{}".length) file.remove(section);
      }
    }
  });
}

function tasksChange(path: string, { remove, ...launcher }: Setup): FileChange {
  const tasks = zedTasks(launcher);
  return edited(path, "[]", tasks, (file) => {
    for (const task of remove ? tasks : tasks.toReversed()) {
      const index = file.root.children?.findIndex((node) => getNodeValue(node)?.label === task.label) ?? -1;
      if (index >= 0 && remove) file.remove(file.at([index]) as Node);
      else if (index >= 0) merge(file, [index], task);
      else if (!remove) file.prepend(file.root, task);
    }
  });
}

/** Works out every file before any is written, so that a broken one stops them all. */
export function planSetup(name: EditorName, setup: Setup): FileChange[] {
  const { key, extra, userFiles, projectFile }: Editor = EDITORS[name];
  const { program, flags, env, project, write } = setup;
  if (project && !projectFile) throw new ColibriError("INVALID_PARAMS", `${name} has no project settings.`);
  if (project && !existsSync(project)) throw new ColibriError("NOT_FOUND", `${project} does not exist.`);
  const guards = write === undefined ? {} : write ? { COLIBRI_MCP_WRITE: "1" } : CLOSED_GUARDS;
  const bridge = {
    [key]: { colibri: { ...extra, command: program, args: ["mcp", ...flags], env: { ...env, ...guards } } },
  };
  // Zed reads external agents from the user's settings alone.
  const panel = !project && {
    agent_servers: { Colibri: { type: "custom", command: program, args: ["acp", ...flags], env } },
  };
  const changes = (project && projectFile ? [join(project, projectFile)] : userFiles()).flatMap((path) =>
    name === "zed"
      ? [settingsChange(path, { ...bridge, ...panel }, setup), tasksChange(join(dirname(path), "tasks.json"), setup)]
      : [settingsChange(path, bridge, setup)],
  );
  // A project may be someone else's, and its links must not choose which of the user's files change.
  const stray = project && changes.find(({ path }) => !isWithin(targetOf(path), realpathSync(project)));
  if (stray) throw cannotEdit(stray.path, "it leads out of the project");
  return changes;
}

/** Every file is written aside before any is replaced. */
export function applySetup(changes: FileChange[]): void {
  const written: Replacement[] = [];
  for (const { path, text } of changes) {
    if (text === undefined) continue;
    try {
      written.push(writeAside(path, text));
    } catch (error) {
      for (const replacement of written) replacement.discard();
      throw cannotEdit(path, error);
    }
  }
  for (const replacement of written) replacement.commit();
}
