import assert from "node:assert/strict";
import type { Guest } from "./guest.ts";
import {
  CALLS,
  daemonAnswers,
  ended,
  expectSound,
  expectSpend,
  expectWork,
  idIn,
  intake,
  makeRepo,
  once,
  SLOW_SECONDS,
  STATE,
  submit,
} from "./shop.ts";

const LANDED_FILES = 400;

/**
 * Runs a script as the user, cuts the power the moment that it ends, and starts the machine again. Gives what it printed.
 * Syncing one file commits the journal, so that new files are there and empty, which is the worst that ext4 leaves.
 * The file that is not synced shows that the cut really loses writes.
 */
async function cutAfter(guest: Guest, script: string): Promise<string> {
  const mark = crypto.randomUUID();
  const output = await guest.user.run(
    `${script}\necho 1 > ~/unsynced-${mark}; echo 1 > ~/synced-${mark}; sync ~/synced-${mark}`,
  );
  await guest.cutPower();
  await guest.boot();
  await guest.logIn();
  assert.equal(
    await guest.user.run(`cat ~/*synced-${mark}; ${daemonAnswers}`),
    "1",
    "The cut lost nothing, or too much.",
  );
  return output;
}

/** What an agent wrote in the last seconds is lost with the power unless it was synced, so this one syncs its own files. */
const careful = (name: string): string[] => [
  `model: ${name} first`,
  "run: echo one > one && sync one",
  `model: ${name} hold`,
  "run: echo two > two && sync two",
];

/** Cuts the power once a new task in a new repository has come as far as `moment`. */
const duringWork =
  (name: string, moment: string) =>
  async (guest: Guest): Promise<void> => {
    await makeRepo(guest, name);
    await guest.root.run("touch /run/hold");
    const id = idIn(await cutAfter(guest, `${intake(name, name, careful(name))}; ${moment}`));
    const task = await ended(guest, id);
    await expectWork(guest, name, task, { one: "one", two: "two" });
    await expectSpend(guest, task);
    await expectSound(guest, name);
  };

/** Work that is done is whole, and so is the workspace in which a reply goes on with it. */
async function afterWork(guest: Guest): Promise<void> {
  await makeRepo(guest, "finished");
  const submitting = intake("finished", "finished", ["model: finished first", "run: echo one > one"]);
  const id = idIn(
    await cutAfter(
      guest,
      `${submitting} | tee /tmp/task; colibri wait $(grep -om1 '"id": *"[^"]*' /tmp/task | head -1 | cut -d'"' -f4) >/dev/null`,
    ),
  );
  const task = await ended(guest, id);
  await expectWork(guest, "finished", task, { one: "one" });
  await expectSpend(guest, task, 1);
  await guest.user.run(`colibri reply ${id} 'run: echo two > two'`);
  await expectWork(guest, "finished", await ended(guest, id), { one: "one", two: "two" });
  await expectSound(guest, "finished");
}

/** A task with no repository has only its files to show. */
async function afterCommand(guest: Guest): Promise<void> {
  const id = idIn(
    await guest.user.run(
      "colibri pause >/dev/null; colibri intake-task --json --title files -- sh -c 'echo ran >> result'",
    ),
  );
  await cutAfter(guest, `colibri resume; colibri wait ${id}`);
  await ended(guest, id);
  assert.equal(await guest.user.run(`cat ${STATE}/tasks/${id}/workspace/result`), "ran");
}

/** Asks for a landing, and cuts the power once `moment` has ended. The user has a change of their own in the checkout. */
const duringLanding =
  (name: string, moment: string) =>
  async (guest: Guest): Promise<void> => {
    await makeRepo(guest, name);
    const making = `run: echo more >> kept-1; mkdir new; for n in $(seq ${LANDED_FILES}); do echo $n > new/$n; done`;
    const id = await submit(guest, name, name, [making]);
    await ended(guest, id);
    await guest.user.run(
      `colibri pause; cd ~/${name}; echo ${name} > mine; git add mine; git commit -qm Mine; echo unsaved >> kept-2; sync`,
    );
    await cutAfter(guest, `cd ~/${name}; id=${id}; colibri land $id >/dev/null 2>&1 & ${moment}`);
    await guest.user.run("colibri resume");
    await guest.user.run(once(`colibri call task.get '{"id":"${id}"}' | grep -q '"state": *"landed"'`));
    const found = await guest.user.run(
      `cd ~/${name}; git log --format=%s; cat new/* | wc -l; tail -qn1 kept-1 kept-2; git checkout -q kept-2`,
    );
    assert.deepEqual(found.split("\n"), [name, "Mine", "Start", `${LANDED_FILES}`, "more", "unsaved"]);
    await expectSound(guest, name);
  };

export const POWER_CUTS: Record<string, (guest: Guest) => Promise<void>> = {
  "cut-intake": duringWork("intake", "true"),
  "cut-preparing": duringWork(
    "preparing",
    once(`find ${STATE}/tasks/*/ready -newer ~/preparing/kept-1 2>/dev/null | grep -q .`),
  ),
  "cut-working": duringWork("working", once(`grep -q '^working hold' ${CALLS}`)),
  "cut-done": afterWork,
  "cut-command": afterCommand,
  "cut-land-check": duringLanding("slow", once(`grep -qszx ${SLOW_SECONDS} /proc/[0-9]*/cmdline`)),
  "cut-land-files": duringLanding(
    "writing",
    `until [ -e new/1 ]; do :; done; kill -STOP $(cut -d' ' -f1 ${STATE}/mirrors/writing-*/landing.pid); [ ! -e new/99 ]`,
  ),
  "cut-land-moved": duringLanding(
    "moved",
    "read old < .git/refs/heads/main; while read now < .git/refs/heads/main; [ $now = $old ]; do :; done",
  ),
  "cut-landed": duringLanding("landed", "wait $!"),
};
