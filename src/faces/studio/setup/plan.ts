import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { getNodeValue } from "jsonc-parser";
import { isWithin } from "../../../ground/host/files.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { EDITORS, type Editor, type EditorName, type Launcher, zedTasks } from "./editors.ts";
import { cannotEdit, editJson, type FileChange, targetOf } from "./file-changes.ts";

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

export interface SetupChange extends FileChange {
  /** Colibri's own part of the file. */
  entries: unknown;
}

function settingsChange(path: string, entries: Record<string, object>, { remove }: Setup): SetupChange {
  const change = editJson(path, "{}", (file) => {
    if (!remove) return file.merge([], entries);
    for (const [key, section] of Object.entries(entries)) {
      for (const name of Object.keys(section)) file.prune([key, name]);
    }
  });
  return { ...change, entries };
}

function tasksChange(path: string, { remove, ...launcher }: Setup): SetupChange {
  const entries = zedTasks(launcher);
  const change = editJson(path, "[]", (file) => {
    for (const task of entries) {
      const index = file.root.children?.findIndex((node) => getNodeValue(node)?.label === task.label) ?? -1;
      if (remove) file.prune([index]);
      else if (index >= 0) file.merge([index], task);
      else file.append(file.root, task);
    }
  });
  return { ...change, entries };
}

/** Works out every file before any is written, so that a broken one stops them all. */
export function planSetup(name: EditorName, setup: Setup): SetupChange[] {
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
