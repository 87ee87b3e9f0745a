import { messageOf } from "../../../ground/protocol/errors.ts";
import { checkOut, mergeIn, tidy } from "./checkout.ts";
import { diff } from "./diff.ts";
import { copyIn, excludeUntracked, removeFromHome, removeHoldersOf, setupStates } from "./provisions.ts";
import { save } from "./save.ts";

/** What the runner can have done to a workspace. The agent controls its hooks and config, so git runs in the sandbox. */
export const operations = {
  checkOut,
  mergeIn,
  setupStates,
  copyIn,
  removeFromHome,
  removeHoldersOf,
  excludeUntracked,
  diff,
  save,
  tidy,
};

/** `colibri workspace-git OPERATION JSON` prints the operation's result as JSON. */
export async function main([name = "", argument = "{}"]: string[]): Promise<number> {
  try {
    console.log(JSON.stringify(operations[name as keyof typeof operations](JSON.parse(argument)) ?? {}));
    return 0;
  } catch (error) {
    console.error(messageOf(error));
    return 1;
  }
}
