import type { ChangedFile, Version } from "../../../ground/protocol/methods/reading.ts";

const ABSENT = "000000";

const versionOf = (mode = ABSENT, blob = ""): Version | undefined => (mode === ABSENT ? undefined : { mode, blob });

/** Git writes a change between a file, a link and a submodule as two patches. */
const changesKind = ({ old, new: now }: ChangedFile): boolean =>
  !!old && !!now && old.mode.slice(0, 2) !== now.mode.slice(0, 2);

/** Every line within a hunk has a sign before it, so what a file holds cannot pass for a header. */
function hunksIn(section = ""): string {
  const start = section.indexOf("\n@@ ");
  return start < 0 ? "" : `${section.slice(start + 1)}\n`;
}

/**
 * Reads what git printed for `FILE_LISTING` or `FILE_PATCHES`. Names come from the listing, where they are not
 * quoted. If the output was cut, the files from there on have no patch.
 */
export function readListing(output: string, truncated: boolean): ChangedFile[] {
  const entry = /:(\d+) (\d+) (\w+) (\w+) (?:[RC]\d*\0([^\0]*)|\w\d*)\0([^\0]*)\0/y;
  const counts = /([\d-]+)\t([\d-]+)\t(?:\0[^\0]*\0)?[^\0]*\0/y;
  let at = 0;
  const next = (pattern: RegExp): (string | undefined)[] | undefined => {
    pattern.lastIndex = at;
    const found = pattern.exec(output);
    if (found) at = pattern.lastIndex;
    return found?.slice(1);
  };

  const files: ChangedFile[] = [];
  for (let fields = next(entry); fields; fields = next(entry)) {
    const [oldMode, newMode, oldBlob, newBlob, oldPath, path = ""] = fields;
    const versions = { old: versionOf(oldMode, oldBlob), new: versionOf(newMode, newBlob) };
    files.push({ path, oldPath, ...versions, insertions: 0, deletions: 0, binary: false });
  }
  for (const file of files) {
    const [added, removed] = next(counts) ?? [];
    Object.assign(file, { insertions: Number(added) || 0, deletions: Number(removed) || 0, binary: added === "-" });
  }

  const patches = `\n${output.slice(at + 1).replace(/\n$/, "")}`.split("\ndiff --git ").slice(1);
  if (truncated) patches.pop();
  let place = 0;
  for (const file of files) {
    const end = place + (changesKind(file) ? 2 : 1);
    if (end > patches.length) break;
    if (!file.binary) file.patch = patches.slice(place, end).map(hunksIn).join("");
    place = end;
  }
  return files;
}
