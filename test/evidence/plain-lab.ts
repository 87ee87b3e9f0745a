// A lab with no daemon and no sandbox, for checks that the tests themselves wrote.
import { mkdirSync, mkdtempSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { removeTree } from "../../src/ground/host/files.ts";
import { gradeRevision } from "../../src/processes/runner/evidence/grading.ts";
import { checkArgv, PROBES } from "../../src/processes/runner/evidence/results/probes.ts";
import { capture, MOST_BYTES, readResults } from "../../src/processes/runner/evidence/results/reading.ts";
import { Trees } from "../../src/processes/runner/evidence/trees.ts";
import { readReports } from "../../src/processes/runner/inside/reports.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { writeFiles } from "../support/scratch.ts";

const PACKAGES = join(import.meta.dir, "node_modules");

/** The machine's toolchains, and the caches that keep them quick. */
const TOOLCHAINS = {
  PATH: `${PACKAGES}/.bin:${dirname(process.execPath)}:${process.env.PATH}`,
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
  PYENV_ROOT: process.env.PYENV_ROOT ?? join(homedir(), ".pyenv"),
  GOCACHE: process.env.GOCACHE ?? join(homedir(), ".cache/go-build"),
  GOTOOLCHAIN: "local",
  LANG: "C.UTF-8",
};

async function runOnce(repo, target, command, { unprobed, timeoutMs }, env) {
  const root = mkdtempSync(join(tmpdir(), "colibri-lab-"));
  const [workspace, temp, probes] = ["workspace", "temp", "probes"].map((name) => join(root, name));
  try {
    git(root, "clone", "--quiet", "--shared", "--no-checkout", repo, workspace);
    git(workspace, "checkout", "--quiet", target);
    symlinkSync(env.PACKAGES ?? PACKAGES, join(root, "node_modules"));
    writeFiles(probes, PROBES);
    // Files are dated by a clock that ticks every few milliseconds.
    await Bun.sleep(12);
    mkdirSync(temp);
    const since = statSync(temp).mtimeMs;
    const began = performance.now();
    const child = Bun.spawn(checkArgv(command, unprobed ? undefined : probes), {
      cwd: workspace,
      env: { ...TOOLCHAINS, HOME: root, TMPDIR: temp, npm_config_update_notifier: "false", ...env },
      detached: true,
    });
    let hung = false;
    const timer = setTimeout(() => (hung = process.kill(-child.pid, "SIGKILL")), timeoutMs ?? 240_000);
    const [{ printed, cut }, exitCode] = await Promise.all([capture(child.stdout), child.exited]);
    clearTimeout(timer);
    const found = readReports({ since, workspace, temp, mostBytes: MOST_BYTES });
    const reading = readResults(printed.replaceAll(`${workspace}/`, ""), found.reports, cut || found.cut);
    const ending = hung ? "hung" : exitCode === 0 ? "passed" : "failed";
    return { ...reading, ending, exitCode, ms: performance.now() - began };
  } finally {
    removeTree(root);
  }
}

export function plainLab(repo, command, { env = {}, knownFlaky = [], timeoutMs, kept = new Map() } = {}) {
  const trees = new Trees(repo);
  const lab = {
    trees,
    knownFlaky: new Set(knownFlaky),
    /** How many times the check was really run. */
    count: 0,
    async run(target, options) {
      const key = JSON.stringify([await trees.treeOf(target), command, options.repeat, options.unprobed ?? false]);
      if (!kept.has(key)) {
        lab.count++;
        kept.set(
          key,
          await runOnce(repo, target, command, { ...options, timeoutMs: timeoutMs ?? options.timeoutMs }, env),
        );
      }
      return kept.get(key);
    },
  };
  return lab;
}

/** Commits a change. A file's new text may be a function of its old one, and `null` removes it. */
export function change(repo, files) {
  const written = Object.entries(files).flatMap(([path, text]) => {
    if (text === null) git(repo, "rm", "--quiet", path);
    if (typeof text !== "function") return text === null ? [] : [[path, text]];
    const old = readFileSync(join(repo, path), "utf8");
    if (text(old) === old) throw new Error(`The edit leaves ${path} as it was.`);
    return [[path, text(old)]];
  });
  return commit(repo, Object.fromEntries(written));
}

export function revisionOf(baseFiles, files, command, options = {}) {
  const repo = makeRepo(baseFiles);
  const question = {
    base: git(repo, "rev-parse", "HEAD"),
    head: change(repo, files),
    command,
    tests: options.tests ?? [],
  };
  return { lab: plainLab(repo, command, options), question };
}

/** Tests of one project share their runs, as tasks on one base do. */
const kept = new Map();

export function gradeOf(baseFiles, files, command, options = { kept }) {
  const { lab, question } = revisionOf(baseFiles, files, command, options);
  return gradeRevision(lab, question);
}
