// From intake to a running sandboxed command, and the making of a workspace.
import { join } from "node:path";
import { COLIBRI, startColibri } from "../test/support/colibri.ts";
import { makeRepo } from "../test/support/repo.ts";
import { scratch } from "../test/support/scratch.ts";
import { until } from "../test/support/until.ts";
import { bench, inTurns, mustRun, report, wholeProcess } from "./support/measure.ts";

const FILES = 20_000;

await bench(async () => {
  const colibri = await startColibri();

  /** Until the command's own reading of the clock. */
  const untilRunning = (repo?: string) => async (): Promise<number> => {
    await until(() => colibri.runners().length === 0);
    const sent = performance.timeOrigin + performance.now();
    const { id } = await colibri.finished(colibri.intake({ repo, command: ["/usr/bin/date", "+%s%6N"] }));
    const running = Number(await colibri.output(id)) / 1000 - sent;
    await until(() => colibri.runners().length === 0);
    return running;
  };

  const bare = [
    Bun.which("bwrap") ?? "bwrap",
    "--unshare-all",
    "--ro-bind",
    "/",
    "/",
    "--proc",
    "/proc",
    "--dev",
    "/dev",
    "/usr/bin/true",
  ];
  const small = await inTurns(30, {
    "Intake to a running command": untilRunning(),
    "colibri status": wholeProcess([COLIBRI, "status"], { env: colibri.env }),
    "Bare bubblewrap": wholeProcess(bare),
  });
  for (const [name, ms] of Object.entries(small)) report(name, ms, "ms");

  const sources = Array.from({ length: FILES }, (_, n) => [
    `src/${n % 400}/file-${n}.js`,
    `// ${n}\n${"export const a = 1;\n".repeat(50)}`,
  ]);
  const repo = makeRepo(Object.fromEntries(sources));
  const env = { PATH: process.env.PATH };
  await mustRun(["git", "-C", repo, "gc", "--quiet"], { env });
  report(`First task on ${FILES} files, which fills the mirror`, await untilRunning(repo)(), "ms");
  const large = await inTurns(7, {
    [`Intake to a running command, on ${FILES} files`]: untilRunning(repo),
    "git worktree add": () =>
      wholeProcess(["git", "-C", repo, "worktree", "add", "--quiet", "--detach", join(scratch(), "tree")], { env })(),
  });
  for (const [name, ms] of Object.entries(large)) report(name, ms, "ms");
});
