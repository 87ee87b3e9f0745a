import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Colibri } from "../support/colibri.ts";
import { scratch } from "../support/scratch.ts";

/** A daemon whose state is on a small file system of its own, and a way to fill that. */
export async function onSmallDisk(config, env) {
  const state = scratch();
  const wrapper = [
    "bwrap",
    "--dev-bind",
    "/",
    "/",
    "--size",
    String(40 * 2 ** 20),
    "--tmpfs",
    join(state, "colibri"),
    "--die-with-parent",
  ];
  const colibri = new Colibri({ wrapper, env });
  const configs = scratch({ "colibri/config.toml": config });
  Object.assign(colibri.env, {
    COLIBRI_HOME: "",
    XDG_STATE_HOME: state,
    XDG_CONFIG_HOME: configs,
    COLIBRI_DAEMON_SOCKET: colibri.socket,
  });
  await colibri.start();
  const seen = `/proc/${(await colibri.call("status")).pid}/root${state}/colibri`;
  const filler = join(seen, "filler");
  return {
    colibri,
    seen,
    fill: (megabytes) => writeFileSync(filler, Buffer.alloc(megabytes * 2 ** 20)),
    free: () => rmSync(filler),
  };
}
