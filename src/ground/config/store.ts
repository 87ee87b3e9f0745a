import { existsSync, type FSWatcher, realpathSync, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { messageOf } from "../protocol/errors.ts";
import { loadConfig } from "./load.ts";
import type { Config } from "./schema.ts";

/** Editors save in several steps, and the file may be empty between them. */
const SETTLE_MS = 200;

/** The config in force. Read `current` at each use, since it changes while the daemon runs. */
export class ConfigStore {
  current: Config;
  /** Why the last reload was refused. */
  problem?: string;
  /** Refused ones count too. */
  reloads = 0;
  private readonly listeners: (() => void)[] = [];
  private readonly file: string;

  constructor(file: string) {
    this.file = file;
    this.current = loadConfig(file);
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Throws when the file is broken, and leaves the last good config in force. */
  reload(): void {
    this.reloads++;
    try {
      this.current = loadConfig(this.file);
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
      throw error;
    }
    for (const listener of this.listeners) listener();
  }

  /** Reloads whenever the file is saved, until the returned function is called. */
  watch(onError: (error: unknown) => void): () => void {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let watchers: FSWatcher[] = [];
    const stop = (): void => {
      clearTimeout(timer);
      for (const watcher of watchers) watcher.close();
    };
    const settled = (): void => {
      try {
        if (!existsSync(this.file)) return;
        start();
        this.reload();
      } catch (error) {
        onError(error);
      }
    };
    // The file may be a link into someone's dotfiles, and may come to point elsewhere.
    const start = (): void => {
      stop();
      const paths = new Set([this.file, existsSync(this.file) ? realpathSync(this.file) : this.file]);
      watchers = [...paths].map((path) =>
        watch(dirname(path), (_change, name) => {
          if (name !== basename(path)) return;
          clearTimeout(timer);
          timer = setTimeout(settled, SETTLE_MS);
        }).on("error", onError),
      );
    };
    start();
    return stop;
  }
}
