import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../../ground/protocol/errors.ts";
import type { NoteStore } from "../../dashboard/desk-notes.ts";

/** Keeps the desk's notes in a file, which several terminals may share. What cannot be written is kept for this sitting. */
export function notesFile(directory: string, complain: (text: string) => void): NoteStore {
  const file = join(directory, "desk.json");
  let unsaved: string | undefined;
  // One drawing asks many times, and reads once.
  let read: { text: string | null } | undefined;
  return {
    getItem() {
      if (!read) {
        read = { text: unsaved ?? (existsSync(file) ? readFileSync(file, "utf8") : null) };
        queueMicrotask(() => {
          read = undefined;
        });
      }
      return read.text;
    },
    setItem(_, text) {
      [read, unsaved] = [undefined, text];
      try {
        mkdirSync(directory, { recursive: true, mode: 0o700 });
        writeFileSync(`${file}.${process.pid}`, text, { mode: 0o600, flush: true });
        renameSync(`${file}.${process.pid}`, file);
        unsaved = undefined;
      } catch (error) {
        complain(`Your comments could not be saved, so send them before you quit. ${messageOf(error)}`);
      }
    },
  };
}
