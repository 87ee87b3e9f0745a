import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { Paths } from "../../ground/config/paths.ts";
import { entriesOf } from "../../ground/host/entries.ts";
import { removeTreeInBackground } from "../../ground/host/files.ts";
import { randomId } from "../../ground/host/ids.ts";

const trashOf = (paths: Paths): string => join(paths.state, "trash");

/** The rename is the removal, so nothing ever sees half a directory, even after a crash. */
export function moveToTrash(paths: Paths, directory: string): void {
  mkdirSync(trashOf(paths), { recursive: true, mode: 0o700 });
  renameSync(directory, join(trashOf(paths), randomId(12)));
}

export async function emptyTrash(paths: Paths): Promise<void> {
  for (const name of entriesOf(trashOf(paths))) await removeTreeInBackground(join(trashOf(paths), name));
}
