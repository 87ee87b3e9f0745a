// What bench/machine.ts finds on the disk after a real power cut, made by hand.
import { chmodSync, statSync, truncateSync, utimesSync } from "node:fs";
import { uptime } from "node:os";
import { treeAt } from "../../src/ground/host/power-cuts.ts";

export function dateBeforeBoot(root) {
  const then = Date.now() / 1000 - uptime() - 60;
  for (const path of treeAt(root)) utimesSync(path, then, then);
}

/** With `keepLength`, a file is left as long as it was, and full of NULs. */
export function emptyFilesIn(root, except = /^$/, keepLength = false) {
  for (const path of treeAt(root)) {
    if (statSync(path).isFile() && !except.test(path)) {
      chmodSync(path, 0o644);
      const { size } = statSync(path);
      truncateSync(path);
      if (keepLength) truncateSync(path, size);
    }
  }
}
