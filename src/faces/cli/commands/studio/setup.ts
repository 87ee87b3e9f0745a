import { resolve } from "node:path";
import { Argument, type Command, Option } from "commander";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { EDITORS, type EditorName } from "../../../studio/setup/editors.ts";
import { applyChanges } from "../../../studio/setup/file-changes.ts";
import { planSetup, type SetupChange } from "../../../studio/setup/plan.ts";
import { examples } from "../../command.ts";
import { dim, show } from "../../output.ts";
import { launcherOf } from "./same-daemon.ts";

export interface SetupOptions {
  project?: string | true;
  write?: boolean;
  readOnly?: boolean;
  remove?: boolean;
  dryRun?: boolean;
}

export function withGuardOptions(command: Command): Command {
  return command
    .option("--write", "let the editor's assistant submit and steer tasks")
    .addOption(new Option("--read-only", "close every guard that the entry has open").conflicts("write"));
}

export function setUpEditor(command: Command, editor: EditorName, options: SetupOptions): SetupChange[] {
  const { project, write, readOnly, remove, dryRun } = options;
  const changes = planSetup(editor, {
    ...launcherOf(command),
    project: project === undefined ? undefined : resolve(project === true ? "." : project),
    write: readOnly ? false : write,
    remove,
  });
  if (!dryRun) applyChanges(changes);
  return changes;
}

function nextStep(editor: EditorName, { write, readOnly }: SetupOptions): string {
  const ask = `Restart ${editor} if it is open, and ask its assistant what Colibri is doing.`;
  return write || readOnly ? ask : `${ask}\nIt can submit tasks only once you have run this with --write.`;
}

export function setup(command: Command): void {
  withGuardOptions(command)
    .addArgument(new Argument("<editor>").choices(Object.keys(EDITORS)))
    .option("--project [directory]", "change a project's settings, in place of your own")
    .addOption(new Option("--remove", "take Colibri's entries out again").conflicts(["write", "readOnly"]))
    .option("--dry-run", "show what would change, and change nothing")
    .addHelpText("after", examples("setup zed --write", "setup claude --project --dry-run", "setup vscode --remove"))
    .action((editor: EditorName, options: SetupOptions) => {
      // The rest of a settings file may hold keys, so only Colibri's own entries are shown.
      const files = setUpEditor(command, editor, options).map(({ text, ...file }) => ({ ...file, changed: !!text }));
      const verb = options.dryRun ? "Would change" : "Changed";
      const lines = files.flatMap(({ path, changed, entries }) => [
        `${changed ? verb : "Nothing to change in"} ${plain(path)}`,
        ...(changed && options.dryRun && !options.remove ? [dim(plainLines(JSON.stringify(entries, null, 2)))] : []),
      ]);
      if (!options.dryRun && !options.remove) lines.push(nextStep(editor, options));
      show(command, { dryRun: !!options.dryRun, files }, () => lines.join("\n"));
    });
}
