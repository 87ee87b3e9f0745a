import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { familyOf, processInfo, signalAll } from "../../src/ground/host/processes.ts";
import { endStrays } from "../../src/processes/runner/strays.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

/** A group whose leader has ended, and the start of the one member that is left. */
async function leaderlessGroup() {
  const leader = Bun.spawn(["sh", "-c", "sleep 600 &"], { detached: true, stdout: "ignore" });
  await leader.exited;
  const [member] = familyOf(leader.pid);
  onCleanup(() => processInfo(member.pid)?.startedAt === member.startedAt && signalAll([member], "SIGKILL"));
  return { leader: leader.pid, member: member.pid, startedAt: Number(member.startedAt) };
}

test("a group that outlived its leader is ended, and a later one with the same number is not", async () => {
  const [later, stray] = [await leaderlessGroup(), await leaderlessGroup()];
  const file = join(scratch(), "groups");
  writeFileSync(file, `${later.leader} ${later.startedAt - 101}\n${stray.leader} ${stray.startedAt - 1}\n`);
  endStrays(file);
  await until(() => !processInfo(stray.member));
  expect(processInfo(later.member)).toBeDefined();
});
