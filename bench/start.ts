// From intake to a running sandboxed command.
import { COLIBRI, startColibri } from "../test/support/colibri.ts";
import { bench, inTurns, report, wholeProcess } from "./support/measure.ts";
import { untilRunning } from "./support/starting.ts";

await bench(async () => {
  const colibri = await startColibri();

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
    "Intake to a running command": () => untilRunning(colibri),
    "colibri status": wholeProcess([COLIBRI, "status"], { env: colibri.env }),
    "Bare bubblewrap": wholeProcess(bare),
  });
  for (const [name, ms] of Object.entries(small)) report(name, ms, "ms");
});
