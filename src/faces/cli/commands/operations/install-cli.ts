import { existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { Command } from "commander";
import { SELF } from "../../../../ground/host/self.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { LINKS } from "../../links.ts";
import { show } from "../../output.ts";
import { needingAccess } from "./access.ts";

interface Options {
  dir?: string;
  root?: string;
  force?: boolean;
}

function directoriesOf({ dir, root = "/" }: Options): string[] {
  if (dir !== undefined) return [resolve(dir)];
  return [resolve(root, "usr/local/bin"), ...[resolve(root, "opt/homebrew/bin")].filter(existsSync)];
}

const leadsHere = (path: string): boolean => existsSync(path) && realpathSync(path) === SELF;

/** Anything but a link that an earlier Colibri made. */
function isForeign(path: string): boolean {
  const found = lstatSync(path, { throwIfNoEntry: false });
  return found !== undefined && !(found.isSymbolicLink() && basename(readlinkSync(path)) === "colibri");
}

export function installCli(command: Command): void {
  command
    .option("--dir <directory>", "link here, in place of /usr/local/bin and /opt/homebrew/bin")
    .option("--root <directory>", "treat this directory as /")
    .option("--force", "replace files that are not links to a Colibri")
    .addHelpText("after", examples("install-cli", "install-cli --dir ~/.local/bin"))
    .action((options: Options) => {
      const directories = directoriesOf(options);
      const names = ["colibri", ...Object.keys(LINKS)];
      const links = directories.flatMap((directory) => names.map((name) => join(directory, name)));
      const missing = links.filter((link) => !leadsHere(link));
      const inTheWay = !options.force && missing.find(isForeign);
      if (inTheWay) throw new ColibriError("CONFLICT", `${inTheWay} is another program. To replace it, add --force.`);
      needingAccess("Run this with sudo, or add: --dir ~/.local/bin", () => {
        for (const directory of directories) mkdirSync(directory, { recursive: true });
        for (const link of missing) {
          rmSync(link, { force: true });
          symlinkSync(SELF, link);
        }
      });
      show(command, { program: SELF, links }, () => plain(`Linked ${SELF} into ${directories.join(" and ")}.`));
    });
}
