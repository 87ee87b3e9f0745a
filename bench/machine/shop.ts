// What the guest's user does in every scenario, and what must hold after each.
import assert from "node:assert/strict";
import { singleQuoted } from "../../src/ground/host/shell-quoting.ts";
import type { Task } from "../../src/ground/protocol/task.ts";
import { KEY, withAgent } from "../../test/support/chat-model.ts";
import type { Guest } from "./guest.ts";

export const STATE = "~/.local/state/colibri";
export const CALLS = "/var/log/model-calls";
export const MEMORY_MB = 700;
const PORT = 8080;
/** The model's five tokens in and one out, at the config's prices. */
const OUTPUT_USD = 15 / 1e6;
const CALL_USD = (5 * 3) / 1e6 + OUTPUT_USD;
const CONFIG = withAgent({ url: `http://127.0.0.1:${PORT}/v1` }, "test", {
  top: `max_running = 4\nlimits.memory = "${MEMORY_MB}MB"\nlimits.min_free_memory = "100MB"`,
}).config;
/** A repository can make its check slow, and known by this argument among the machine's processes. */
export const SLOW_SECONDS = "20.5";
const CHECK = `test -f kept-1 && if grep -qs slow mine; then sleep ${SLOW_SECONDS}; fi`;
const MODEL_UNIT = `[Service]
ExecStart=/media/bun /media/model.js ${PORT} ${CALLS}
[Install]
WantedBy=multi-user.target`;

const write = (file: string, text: string): string => `printf '%s\\n' ${singleQuoted(text)} > ${file}`;

/** Shell text that waits for a condition, and fails if that takes too long. */
export const once = (condition: string): string =>
  `SECONDS=0; until ${condition}; do [ $SECONDS -lt 400 ] || { echo gave up; colibri list-tasks; exit 1; }; sleep 0.5; done`;

export const daemonAnswers = once("sleep 2; colibri status >/dev/null 2>&1");

export const unpack = (release: string): string =>
  `cd /media/${release}; sha256sum --quiet -c SHA256SUMS; sudo tar -xzf colibri-*-linux-x64.tar.gz -C /`;

export async function startModel({ root }: Guest): Promise<void> {
  await root.run(
    `${write("/etc/systemd/system/model.service", MODEL_UNIT)}; touch ${CALLS}; systemctl enable --now model`,
  );
}

export async function configure({ user }: Guest): Promise<void> {
  await user.run(`mkdir -p ~/.config/colibri; cd ~/.config/colibri; umask 077
    ${write("config.toml", CONFIG)}; ${write("provider.env", `LOCAL_KEY=${KEY}`)}
    git config --global user.name User; git config --global user.email user@example.com`);
}

/** A new project in the user's home, which is on the disk before anything else happens. */
export async function makeRepo({ user }: Guest, name: string): Promise<void> {
  await user.run(`git init -qb main ~/${name}; cd ~/${name}; for n in 1 2 3 4 5; do seq $n 500 > kept-$n; done
    git add .; git commit -qm Start; sync`);
}

export const intake = (repo: string, title: string, steps: string[]): string =>
  `colibri intake-task --json --agent coder --repo ~/${repo} --verify '${CHECK}' --title ${title} -d ${singleQuoted(steps.join("\n"))}`;

export const idIn = (output: string): string => JSON.parse(output).task.id;

export const submit = async ({ user }: Guest, repo: string, title: string, steps: string[]): Promise<string> =>
  idIn(await user.run(intake(repo, title, steps)));

/** Waits for a task to end, and checks that it ended so. */
export async function ended({ user }: Guest, id: string, status = "done"): Promise<Task> {
  await user.run(`colibri wait --timeout 10m ${id} || true`);
  const { task } = JSON.parse(await user.run(`colibri call task.get '{"id":"${id}"}'`));
  if (task.status !== status) assert.fail(await user.run(`colibri show ${id}; colibri logs ${id}`));
  return task;
}

/** Checks that a task's branch differs from `main` in just these files, with these texts. */
export async function expectWork(
  { user }: Guest,
  repo: string,
  task: Task,
  files: Record<string, string>,
): Promise<void> {
  const listing = await user.run(`cd ~/${repo}
    for file in $(git diff --name-only main...${task.branch}); do echo $file: $(git show ${task.branch}:$file); done`);
  assert.deepEqual(
    listing.split("\n"),
    Object.entries(files).map(([path, text]) => `${path}: ${text}`),
  );
}

/** Checks the books against the provider's. One call may have been cut short before its output, and is booked at an estimate. */
export async function expectSpend({ user }: Guest, task: Task, exactCalls?: number): Promise<void> {
  const calls = Number(await user.run(`grep -c '^${task.title} ' ${CALLS} || true`));
  const least = calls * CALL_USD - (exactCalls === undefined ? OUTPUT_USD : 0);
  assert.ok(task.costUsd >= least - 1e-9, `$${task.costUsd} is booked for ${calls} calls.`);
  if (exactCalls === undefined) return;
  assert.equal(calls, exactCalls);
  assert.ok(task.costUsd <= calls * CALL_USD + 1e-9, `$${task.costUsd} is booked for ${calls} calls.`);
}

/** The ledger, its chain, the mirror and the user's repository are sound, and the checkout is just as its commit. */
export async function expectSound({ user }: Guest, repo: string): Promise<void> {
  const sqlite = `import { Database } from "bun:sqlite"; console.log(new Database(process.argv[1], { readonly: true }).query("PRAGMA integrity_check").values().join())`;
  assert.equal(await user.run(`/media/bun -e ${singleQuoted(sqlite)} ${STATE}/ledger/colibri.sqlite`), "ok");
  await user.run(
    `colibri audit verify; for repo in ~/${repo} ${STATE}/mirrors/${repo}-*; do git -C $repo fsck --strict; done`,
  );
  assert.equal(await user.run(`cd ~/${repo}; git status --porcelain | head; find .git -name '*.lock'`), "");
}
