import { expect, test } from "bun:test";
import { COLIBRI, startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { writeFiles } from "../support/scratch.ts";
import { until } from "../support/until.ts";

async function startBlocked(colibri, repo, before, after = "true") {
  const command = ["sh", "-c", `${before}; ${WAIT_FOR_RELEASE}; ${after}`];
  const task = await colibri.intake({ repo, command });
  await colibri.blocked(task);
  return task;
}

test("a running task shows the patch that it will be saved as, without copied files, and does not notice", async () => {
  const repo = makeRepo({ "README.md": "hello\n", gone: "gone\n" });
  writeFiles(repo, { ".env": "SECRET=planted\n" });
  const colibri = await startColibri({ config: `repos.app = { path = "${repo}", copy = [".env"] }` });
  const work = "echo more >> README.md; git commit -qam Mine; rm gone; echo né > né; cp .env leak";
  const task = await startBlocked(colibri, repo, work, "git status --porcelain -z");
  const ask = (stat) => colibri.call("task.diff", { id: task.id, stat });
  const [{ diff }, stat, again] = await Promise.all([ask(), ask(true), ask()]);
  expect(diff).toMatch(/\+more\n[\s\S]*-gone\n[\s\S]*\+né\n$/);
  expect(diff).not.toContain("planted");
  expect(stat.diff).toContain("3 files changed");
  expect(again.diff).toBe(diff);

  await colibri.restart();
  await until(async () => (await ask()).diff === diff, "the runner to answer the next daemon");
  await colibri.release(task);
  await colibri.finished(task);
  expect(await colibri.output(task.id)).toBe(" D gone\0?? leak\0?? né\0");
  expect((await ask()).diff).toBe(diff);
});

test("what a running check writes is not in the patch", async () => {
  const colibri = await startColibri();
  const verify = `touch junk; ${WAIT_FOR_RELEASE}`;
  const task = await colibri.intake({ repo: makeRepo(), command: ["touch", "work"], verify });
  await colibri.blocked(task);
  expect((await colibri.cli("diff", "--stat", task.id)).stdout).toMatch(/^ work \| 0\n 1 file changed/);
});

test("a running task's long patch is cut, and says so", async () => {
  const colibri = await startColibri();
  const task = await startBlocked(colibri, makeRepo(), "head -c 5000000 /dev/zero | tr '\\0' '\\1' > big");
  expect(await colibri.call("task.diff", { id: task.id })).toMatchObject({ truncated: true });
});

test("a piped patch applies byte for byte, from a running task and from a finished one", async () => {
  const colibri = await startColibri();
  const task = await startBlocked(
    colibri,
    makeRepo(),
    "printf 'caf\\351\\r\\n' > latin; echo né > né; seq 50000 > long",
  );
  const applied = async () => {
    const cwd = makeRepo();
    await Bun.spawn(["sh", "-c", `"$0" diff ${task.id} | git apply`, COLIBRI], {
      cwd,
      env: colibri.env,
      stderr: "ignore",
    }).exited;
    const [latin, accented, long] = ["latin", "né", "long"].map((name) => Bun.file(`${cwd}/${name}`));
    return [(await latin.bytes()).toHex(), await accented.text(), long.size];
  };
  const exact = ["636166e90d0a", "né\n", 288_894];
  expect(await applied()).toEqual(exact);
  await colibri.release(task);
  await colibri.finished(task);
  expect(await applied()).toEqual(exact);
});
