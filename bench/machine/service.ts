import assert from "node:assert/strict";
import type { Guest } from "./guest.ts";
import { USER } from "./image.ts";
import {
  CALLS,
  daemonAnswers,
  ended,
  expectSound,
  expectSpend,
  expectWork,
  MEMORY_MB,
  makeRepo,
  once,
  submit,
  unpack,
} from "./shop.ts";

const DAEMON_PID = "systemctl --user show --value -p MainPID colibri";

export async function install({ user }: Guest, release: string): Promise<void> {
  await user.run(
    `${unpack(release)}; cd; colibri service install; sudo loginctl enable-linger ${USER}; ${daemonAnswers}`,
  );
}

/** Starts a task that writes a line, stays in a model call until `finishHeld`, and writes another. */
async function startHeld(guest: Guest, repo: string, name: string): Promise<string> {
  await guest.root.run("touch /run/hold");
  const steps = [`model: ${name} first`, `run: echo one >> ${name}`, `model: ${name} hold`, `run: echo two >> ${name}`];
  const id = await submit(guest, repo, name, steps);
  await guest.user.run(once(`grep -q '^${name} hold' ${CALLS}`));
  return id;
}

async function finishHeld(guest: Guest, repo: string, id: string): Promise<void> {
  await guest.root.run("rm -f /run/hold");
  const task = await ended(guest, id);
  await expectWork(guest, repo, task, { [task.title]: "one two" });
  await expectSpend(guest, task, 2);
}

export async function upgrade(guest: Guest, release: string): Promise<void> {
  const { user } = guest;
  await makeRepo(guest, release);
  const ids = [await startHeld(guest, release, `${release}-a`), await startHeld(guest, release, `${release}-b`)];
  const running = `stat -Lc %i /proc/$(${DAEMON_PID})/exe`;
  const before = await user.run(running);
  await user.run(`${unpack(release)}; systemctl --user restart colibri; ${daemonAnswers}`);
  assert.notEqual(await user.run(running), before, "The old program still runs.");
  for (const id of ids) await finishHeld(guest, release, id);
  await user.run(`cd ~/${release}; colibri land ${ids.join(" ")}`);
  assert.equal(await user.run(`cd ~/${release}; echo $(cat ${release}-?)`), "one two one two");
  await expectSound(guest, release);
}

export async function logOut(guest: Guest): Promise<void> {
  await makeRepo(guest, "logout");
  const id = await startHeld(guest, "logout", "logout");
  const pid = await guest.user.run(DAEMON_PID);
  guest.user.logOut();
  // Without lingering, logind stops the user's services ten seconds after the last session.
  await guest.root.run(
    `${once(`[ "$(loginctl show-user ${USER} --value -p State)" = lingering ]`)}; sleep 15; kill -0 ${pid}`,
  );
  await guest.logIn();
  assert.equal(await guest.user.run(DAEMON_PID), pid);
  await finishHeld(guest, "logout", id);
}

export async function reboot(guest: Guest): Promise<void> {
  await makeRepo(guest, "reboot");
  const id = await startHeld(guest, "reboot", "reboot");
  await guest.shutDown();
  await guest.boot();
  // Nobody has logged in as the user, and the task goes on.
  await guest.root.run(once(`[ $(grep -c '^reboot hold' ${CALLS}) = 2 ]`));
  await guest.logIn();
  const task = await ended(guest, id);
  await expectWork(guest, "reboot", task, { reboot: "one two" });
  await expectSpend(guest, task);
  await expectSound(guest, "reboot");
}

export async function memoryLimit(guest: Guest): Promise<void> {
  const { user, root } = guest;
  await makeRepo(guest, "memory");
  assert.match(await root.run("swapon --show"), /vdb/);
  const neighbour = await startHeld(guest, "memory", "neighbour");
  // It would fit in memory and swap together, so only a limit on both stops it.
  const allocate = `dd if=/dev/zero of=/dev/null count=1 bs=${MEMORY_MB + 200}M`;
  const id = await submit(guest, "memory", "greedy", ["run: echo saved > before", `run: ${allocate}`, "sleep: 600"]);
  const task = await ended(guest, id, "failed");
  assert.equal(task.reason, "resource");
  assert.match(await root.run("dmesg"), new RegExp(`CONSTRAINT_MEMCG.*colibri-${id}`), "The kernel did not stop it.");
  await expectWork(guest, "memory", task, { before: "saved" });
  await finishHeld(guest, "memory", neighbour);
  await user.run(once(`[ -z "$(find /sys/fs/cgroup -name 'colibri-${id}*')" ]`));
  await expectSound(guest, "memory");
}

/** The unit that the archive brings, with its restrictions, which the sandbox inherits. */
export async function systemService({ root }: Guest): Promise<void> {
  await root.run(`useradd --system --create-home colibri; systemctl daemon-reload; systemctl enable --now colibri
    export COLIBRI_DAEMON_SOCKET=/run/colibri/colibri.sock; ${daemonAnswers}`);
  const output = await root.run(`export COLIBRI_DAEMON_SOCKET=/run/colibri/colibri.sock
    colibri intake-task --title system --follow -- sh -c 'echo "first is $(cat /proc/1/comm)"'
    systemctl disable --now colibri`);
  assert.match(output, /first is bwrap/);
}
