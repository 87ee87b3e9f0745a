import type { Box } from "../box.ts";
import { operate } from "./operate.ts";

/** A file that an agent left in its workspace, with one character a byte. It is read inside the sandbox. */
export const readLeftFile = async (box: Box, path: string): Promise<string | undefined> =>
  (await operate(box, "readFile", { path })).text;
