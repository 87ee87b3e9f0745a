import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch, writeFiles } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { background } from "./node.ts";

const firstLine = async (child) => new TextDecoder().decode((await child.stdout.getReader().read()).value).trim();

/** An X server and a session bus of the test's own. The bus starts no services by itself. */
export async function startDesktop() {
  const home = scratch();
  const allowAll = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>';
  writeFiles(home, {
    "bus.conf": `<busconfig><type>session</type><listen>unix:path=${home}/bus</listen><policy context="default">${allowAll}</policy></busconfig>`,
  });
  const display = background(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x900x24"]);
  const bus = background(["dbus-daemon", `--config-file=${home}/bus.conf`, "--print-address", "--nofork"]);
  const env = { DISPLAY: `:${await firstLine(display)}`, DBUS_SESSION_BUS_ADDRESS: await firstLine(bus) };
  const inSession = { env: { ...env, PATH: process.env.PATH, HOME: home, LANG: "C.UTF-8" } };
  return {
    env,
    async closeDisplay() {
      display.kill();
      await display.exited;
    },
    /** Starts a notification server, and gives a function that lists what it has shown. */
    async showNotifications() {
      const shown = join(home, "shown");
      writeFiles(home, {
        record: `#!/bin/sh\nprintf '%s|%s\\0' "$2" "$3" >> ${shown}\n`,
        dunstrc: `[global]\nmarkup = full\n[all]\nappname = Colibri\nscript = ${home}/record\n`,
      });
      background(["dunst", "-config", join(home, "dunstrc")], inSession);
      await until(() => Bun.spawnSync(["dunstctl", "count"], inSession).success);
      return () => (existsSync(shown) ? readFileSync(shown, "utf8").split("\0").slice(0, -1) : []);
    },
  };
}
