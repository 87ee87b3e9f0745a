import { messageOf } from "../../../ground/protocol/errors.ts";
import { applyPatches } from "./apply-patches.ts";
import { checkOut, restore } from "./checkout.ts";
import { commitHooks } from "./commit-hooks.ts";
import { pushesCopies } from "./copied.ts";
import { diff } from "./diff.ts";
import { holdAtBase } from "./hold-at-base.ts";
import { looseEnds } from "./loose-ends.ts";
import { mend } from "./mend.ts";
import { copyIn, excludeUntracked, removeFromHome, removeHoldersOf, settle } from "./provisions.ts";
import { readFile } from "./read-file.ts";
import { saveForRelease, tidy } from "./released.ts";
import { readReports } from "./reports.ts";
import { save } from "./save.ts";

/** What the runner can have done to a workspace. The agent controls its hooks and config, so git runs in the sandbox. */
export const operations = {
  checkOut,
  restore,
  settle,
  copyIn,
  removeFromHome,
  removeHoldersOf,
  excludeUntracked,
  diff,
  mend,
  save,
  pushesCopies,
  looseEnds,
  commitHooks,
  readReports,
  readFile,
  applyPatches,
  holdAtBase,
  tidy,
};

/** `colibri workspace-git OPERATION JSON` prints the operation's result as JSON. */
export async function main([name = "", argument = "{}"]: string[]): Promise<number> {
  try {
    const request = JSON.parse(argument);
    const isReleased = name === "save" && !("handIn" in request);
    const operation = isReleased ? saveForRelease : operations[name as keyof typeof operations];
    console.log(JSON.stringify(operation(request) ?? {}));
    return 0;
  } catch (error) {
    console.error(messageOf(error));
    return 1;
  }
}
