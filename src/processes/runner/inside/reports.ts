import { type Dirent, lstatSync, readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ResultsFile } from "../evidence/results/reading.ts";

/** Build tools copy a project's test resources, with any report that serves as a sample. */
const NO_REPORTS_IN = /^(\.git|node_modules|site-packages|incremental|\.fingerprint|test-classes|resources)$/;
const STARTS_AS_JUNIT = /^\s*(<\?[^>]*>\s*|<!--[^>]*>\s*)*<testsuite/;

function entriesIn(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch {
    // A check may leave a directory that cannot be read, and one without probes leaves none for their results.
    return [];
  }
}

function* filesUnder(directory: string, wanted: RegExp): Generator<string> {
  for (const entry of entriesIn(directory)) {
    const path = join(directory, entry.name);
    if (entry.isDirectory() && !NO_REPORTS_IN.test(entry.name)) yield* filesUnder(path, wanted);
    else if (entry.isFile() && wanted.test(entry.name)) yield path;
  }
}

interface Request {
  /** When the check began. */
  since: number;
  mostBytes: number;
  workspace?: string;
  temp?: string;
}

/** The test reports that a check wrote, or nothing if they are too large. Those that it found there are left out. */
export function readReports({ since, mostBytes, workspace = ".", temp = tmpdir() }: Request): {
  reports: ResultsFile[];
  cut: boolean;
} {
  const reports: ResultsFile[] = [];
  let bytes = 0;
  const probed = filesUnder(join(temp, "colibri-results"), /\.(xml|jsonl)$/);
  for (const path of [...probed, ...filesUnder(workspace, /\.(xml|tap)$/)].sort()) {
    const { mtimeMs, size } = lstatSync(path);
    if (mtimeMs < since) continue;
    if (bytes + size > mostBytes) return { reports: [], cut: true };
    const text = readFileSync(path, "utf8").replace(/^\ufeff/, "");
    if (path.endsWith(".xml") && !STARTS_AS_JUNIT.test(text)) continue;
    bytes += size;
    reports.push({ path, text });
  }
  return { reports, cut: false };
}
