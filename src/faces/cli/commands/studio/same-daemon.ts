import { resolve } from "node:path";
import type { Command } from "commander";
import { SELF } from "../../../../ground/host/self.ts";
import type { Launcher } from "../../../studio/setup/editors.ts";
import { gatewayOption, socketOption } from "../../connect.ts";

/** How to start Colibri from anywhere so that it reaches the same daemon as this command. It holds no token. */
export function launcherOf(command: Command): Launcher {
  const { COLIBRI_HOME, COLIBRI_DAEMON_SOCKET } = process.env;
  const paths = { COLIBRI_HOME, COLIBRI_DAEMON_SOCKET: socketOption(command) ?? COLIBRI_DAEMON_SOCKET };
  const url = gatewayOption(command);
  return {
    program: SELF,
    // As COLIBRI_URL, it would be sent a COLIBRI_TOKEN that was meant for another gateway.
    flags: url === undefined ? [] : ["--url", url],
    env: Object.fromEntries(Object.entries(paths).flatMap(([name, path]) => (path ? [[name, resolve(path)]] : []))),
  };
}

/** The argv of another command, for a child of this process. */
export function argvFor(command: Command, args: string[]): string[] {
  const { socket, url, token } = command.optsWithGlobals<Record<string, string | undefined>>();
  const given = Object.entries({ socket: socket && resolve(socket), url, token }).flatMap(([name, value]) =>
    value ? [`--${name}`, value] : [],
  );
  return [SELF, ...args, ...given];
}
