import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { resolvePaths } from "../../../../ground/config/paths.ts";
import { ownEnv } from "../../../../ground/host/self.ts";
import { ColibriError, hasCode, messageOf } from "../../../../ground/protocol/errors.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call, gatewayOption, socketOption } from "../../connect.ts";
import { onTerminal, print, printJson, wantsJson, warn } from "../../output.ts";
import { launchDaemon } from "../daemon/start.ts";
import { argvFor, launcherOf } from "./same-daemon.ts";
import { type SetupOptions, setUpEditor, withGuardOptions } from "./setup.ts";

/** Distributions give Zed's launcher several names, since ZFS has a daemon called zed. */
const ZED_NAMES = ["zeditor", "zedit", "zed-editor", "zed"];
const ZED_APP = "/Applications/Zed.app/Contents/MacOS/cli";

interface Options extends SetupOptions {
  yes?: boolean;
  start: boolean;
  setup: boolean;
}

function findZed(): string | undefined {
  const { DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION } = process.env;
  if (process.platform === "darwin" ? SSH_CONNECTION : !DISPLAY && !WAYLAND_DISPLAY) return undefined;
  const found = [...ZED_NAMES.map((name) => Bun.which(name)), ZED_APP];
  return found.find((path): path is string => path !== null && !path.includes("/sbin/") && existsSync(path));
}

/** Gives whether it had to start the daemon. */
async function ensureDaemon(command: Command, { yes, start }: Options): Promise<boolean> {
  try {
    await call(command, "status");
    return false;
  } catch (error) {
    if (!hasCode(error, "UNAVAILABLE") || !start || gatewayOption(command)) throw error;
    const asks = !yes && onTerminal && !wantsJson(command);
    if (asks && !/^y/i.test(prompt("The daemon is not running. Start it?", "yes") ?? "")) throw error;
    await launchDaemon(resolvePaths(socketOption(command)));
    return true;
  }
}

async function setUpZed(command: Command, options: Options): Promise<string[]> {
  try {
    return setUpEditor(command, "zed", options).flatMap(({ path, text }) => (text ? path : []));
  } catch (error) {
    // Zed is where its settings will be mended.
    await warn(messageOf(error));
    return [];
  }
}

export function studio(command: Command): void {
  withGuardOptions(command)
    .argument("[directory]", "the project to open", ".")
    .option("-y, --yes", "start the daemon without asking, as it does when there is no terminal to ask on")
    .option("--no-start", "fail if the daemon is not running")
    .option("--no-setup", "leave Zed's settings alone")
    .addHelpText(
      "after",
      `\nWithout Zed or a display, it opens the terminal dashboard.\n${examples("studio ~/src/shop")}`,
    )
    .action(async (directory: string, options: Options) => {
      const workspace = resolve(directory);
      if (!existsSync(`${workspace}/.`)) throw new ColibriError("NOT_FOUND", `There is no directory ${workspace}.`);
      const started = await ensureDaemon(command, options);
      const zed = findZed();
      const changed = zed && options.setup ? await setUpZed(command, options) : [];
      if (wantsJson(command)) {
        printJson({ started, workspace, zed, changed });
        if (!zed) return;
      } else {
        if (started) print("Started the daemon.");
        for (const path of changed) print(`Changed ${plain(path)}`);
        print(zed ? `Opening ${plain(workspace)} in Zed.` : "There is no Zed or no display, so here is the dashboard.");
      }
      process.exitCode = await Bun.spawn(zed ? [zed, workspace] : argvFor(command, ["tui"]), {
        cwd: workspace,
        env: { ...ownEnv(), ...launcherOf(command).env },
        stdio: ["inherit", "inherit", "inherit"],
      }).exited;
    });
}
