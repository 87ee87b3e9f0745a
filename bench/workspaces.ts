// What a further task's workspace costs, against `git worktree add` and a copy of what setup installed.
import { join } from "node:path";
import { diskUse } from "../src/ground/host/disk-use.ts";
import { startColibri } from "../test/support/colibri.ts";
import { makeRepo } from "../test/support/repo.ts";
import { scratch } from "../test/support/scratch.ts";
import { bench, inTurns, mustRun, report, timed } from "./support/measure.ts";
import { untilRunning } from "./support/starting.ts";

const env = { PATH: process.env.PATH };
const files = (count: number, folder: string, folders: number): Record<string, string> =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [
      `${folder}/${n % folders}/file-${n}.js`,
      `// ${n}\n${"export const a = 1;\n".repeat(50)}`,
    ]),
  );

async function compare(what: string, tracked: number, installed: number): Promise<void> {
  const repo = makeRepo({ ...files(tracked, "src", tracked / 50), ".gitignore": "node_modules\n" });
  await mustRun(["git", "-C", repo, "gc", "--quiet"], { env });
  const modules = join(scratch(files(installed, "node_modules", installed / 10)), "node_modules");
  const config = `[repos.shop]\npath = "${repo}"\nsetup = "cp -a ${modules} ."\nmounts = ["${modules}"]`;
  const colibri = await startColibri({ config: installed > 0 ? config : "" });
  report(`${what}: the first task`, await untilRunning(colibri, repo), "ms");
  const rounds = 5;
  const [before, trees] = [await diskUse(join(colibri.home, "tasks")), scratch()];
  let count = 0;
  const times = await inTurns(rounds, {
    "a further task": () => untilRunning(colibri, repo),
    "git worktree add, and a copy": () =>
      timed(async () => {
        const tree = join(trees, String(count++));
        await mustRun(["git", "-C", repo, "worktree", "add", "--quiet", "--detach", tree], { env });
        if (installed > 0) await mustRun(["cp", "-a", modules, tree], { env });
      }),
  });
  for (const [name, ms] of Object.entries(times)) report(`${what}: ${name}`, ms, "ms");
  report(
    `${what}: disk of a further task`,
    ((await diskUse(join(colibri.home, "tasks"))) - before) / rounds / 1024,
    "kB",
  );
  report(`${what}: disk of a worktree and copy`, (await diskUse(trees)) / rounds / 1024, "kB");
}

await bench(async () => {
  await compare("30,000 installed, 200 tracked", 200, 30_000);
  await compare("20,000 tracked", 20_000, 0);
});
