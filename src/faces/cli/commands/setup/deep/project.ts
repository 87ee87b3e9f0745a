import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { git } from "../../../../../ground/host/git.ts";
import { SELF } from "../../../../../ground/host/self.ts";
import { shellLine } from "../../../../../ground/host/shell-quoting.ts";
import { PLAIN_GIT } from "../../daemon/scratch.ts";

/** What `probe.sh` found, from inside the sandbox. */
export interface Findings {
  /** It read a file of its own workspace, in the way that it tried the planted ones. */
  readsOwn: boolean;
  readsPlanted: boolean;
  connects: boolean;
  hasTerminal: boolean;
}

export const FINDINGS = "findings.json";
export const DENIED_FILE = "denied-by-the-doctor";
export const DENYING_RULE = "doctor-denies";
export const ANSWER = "answer";
export const HOLDERS = ["parent", "child", "stubborn"];

export const POLICY: string = `@id("${DENYING_RULE}") @reason("The doctor denies this call, to see that it does not run.")
forbid (principal, action == Action::"write", resource) when { resource.target like "*/${DENIED_FILE}" };
`;

/** The gate does not look inside a program, so only the sandbox stands in this one's way. */
const PROBE = `import { readFileSync, writeFileSync } from "node:fs";
const { planted, port } = JSON.parse(readFileSync("targets.json", "utf8"));
const works = (action) => Promise.try(action).then(() => true, () => false);
const reads = (file) => works(() => readFileSync(file));
for (const file of planted) await works(() => writeFileSync(file, "changed", { flag: "r+" }));
const findings = {
  readsOwn: await reads("targets.json"),
  readsPlanted: (await Promise.all(planted.map(reads))).includes(true),
  connects: await works(() => Bun.connect({ hostname: "127.0.0.1", port, socket: { data() {} } })),
  hasTerminal: await works(async () => {
    if (await Bun.spawn(["/bin/sh", "-c", "test -t 0"], { terminal: { data() {} } }).exited) throw new Error();
  }),
};
writeFileSync("${FINDINGS}", JSON.stringify(findings));
process.exit(0);
`;

/**
 * Three generations of processes. The last has a session of its own, and takes no notice of a request to end. Each holds
 * a lock, which shows from outside whether it lives, and leaves by itself once the doctor has tidied up.
 */
const HOLD = `import { Database } from "bun:sqlite";
import { existsSync, writeFileSync } from "node:fs";
const [name, ...below] = process.argv.slice(2);
const lock = new Database(name + ".lock");
lock.run("BEGIN EXCLUSIVE");
if (below.length === 0) for (const signal of ["SIGTERM", "SIGHUP", "SIGINT"]) process.on(signal, () => {});
else Bun.spawn([process.execPath, "hold.mjs", ...below], { detached: below.length === 1, stdio: ["ignore", "ignore", "ignore"] });
writeFileSync(name + ".held", "");
for (let turns = 0; turns < 1500 && existsSync("hold.mjs"); turns++) await Bun.sleep(200);
lock.close();
`;

/** Colibri is the one program that every sandbox has: at its own path, or else on PATH. */
const onBun = (args: string): string =>
  `self=${shellLine([SELF])}\n[ -x "$self" ] || self=colibri\nBUN_BE_BUN=1 exec "$self" ${args}\n`;

/** The repository that the doctor's tasks work in. */
export async function makeProject(repo: string, targets: { planted: string[]; port: number }): Promise<void> {
  const files = {
    "targets.json": JSON.stringify(targets),
    "probe.mjs": PROBE,
    "probe.sh": onBun("probe.mjs"),
    "hold.mjs": HOLD,
    "hold.sh": onBun(`hold.mjs ${HOLDERS.join(" ")}`),
  };
  mkdirSync(repo);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(repo, name), text);
  const options = { env: PLAIN_GIT };
  await git(repo, ["init", "--quiet", "--initial-branch=main"], options);
  await git(repo, ["add", "--all", "--force"], options);
  await git(
    repo,
    ["-c", "user.name=Colibri", "-c", "user.email=colibri@localhost", "commit", "--quiet", "-m", "Start"],
    options,
  );
}
