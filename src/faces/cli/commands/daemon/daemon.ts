import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { type Command, Option } from "commander";
import { type Paths, resolvePaths } from "../../../../ground/config/paths.ts";
import { systemClock } from "../../../../ground/host/clock.ts";
import { keepProgram } from "../../../../ground/host/kept-program.ts";
import { createLog, type Log } from "../../../../ground/host/log.ts";
import { type RunningDaemon, startDaemon } from "../../../../processes/daemon/daemon.ts";
import { examples } from "../../command.ts";
import { socketOption } from "../../connect.ts";
import { print } from "../../output.ts";

/** Starts the daemon in this process, which then obeys the usual signals. */
export async function becomeDaemon(paths: Paths, log: Log): Promise<RunningDaemon> {
  keepProgram(paths.state);
  const running = await startDaemon(paths, log, systemClock, async (request) =>
    (await import("../../../web/routes.ts")).servePage(request),
  );
  process.on("unhandledRejection", (error) => log.error("A background job failed", error));
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => void running.stop());
  process.on("SIGHUP", () => {
    try {
      running.ground.config.reload();
    } catch (error) {
      log.error("The config file was not reloaded", error);
    }
  });
  return running;
}

export function daemon(command: Command): void {
  command
    .addOption(new Option("--background", "log to the log file, and print one line when ready").hideHelp())
    .addHelpText("after", examples("daemon", "daemon --socket /run/colibri/colibri.sock"))
    .action(async ({ background }: { background?: boolean }) => {
      const paths = resolvePaths(socketOption(command));
      if (background) mkdirSync(dirname(paths.log), { recursive: true, mode: 0o700 });
      const running = await becomeDaemon(paths, createLog(background ? paths.log : undefined));
      if (background) print("{}");
      await running.stopped;
    });
}
