import type { Command } from "commander";
import { dialSocket } from "../../../../ground/client/bun-socket.ts";
import { Client } from "../../../../ground/client/client.ts";
import { type Paths, resolvePaths } from "../../../../ground/config/paths.ts";
import { ownEnv, SELF } from "../../../../ground/host/self.ts";
import { ColibriError, type ErrorCode } from "../../../../ground/protocol/errors.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { socketOption } from "../../connect.ts";
import { show } from "../../output.ts";

/** Starts a daemon that outlives this process, and resolves when it is ready. Its refusal to start is thrown here. */
export async function launchDaemon(
  paths: Pick<Paths, "socket" | "state">,
  env: Record<string, string | undefined> = { COLIBRI_HOME: process.env.COLIBRI_HOME && paths.state },
): Promise<number> {
  const child = Bun.spawn([SELF, "daemon", "--background", "--json", "--socket", paths.socket], {
    cwd: "/",
    env: { ...ownEnv(), ...env },
    stdio: ["ignore", "pipe", "ignore"],
    detached: true,
  });
  const { value } = await child.stdout.getReader().read();
  if (!value) throw new ColibriError("INTERNAL", "The daemon ended as it started. To see why: colibri daemon");
  const { error }: { error?: { code: ErrorCode; message: string } } = JSON.parse(new TextDecoder().decode(value));
  if (error) throw new ColibriError(error.code, error.message);
  child.unref();
  return child.pid;
}

export function start(command: Command): void {
  command.addHelpText("after", examples("start")).action(async () => {
    const paths = resolvePaths(socketOption(command));
    const running = await Client.open(dialSocket(paths.socket)).catch(() => undefined);
    const pid = running ? (await running.call("status")).pid : await launchDaemon(paths);
    show(command, { pid, socket: paths.socket, started: !running }, () =>
      running
        ? `The daemon is already running (pid ${pid}).`
        : `The daemon is running (pid ${pid}) on ${plain(paths.socket)}.`,
    );
  });
}
