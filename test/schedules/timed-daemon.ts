import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { dialSocket } from "../../src/ground/client/bun-socket.ts";
import { Client } from "../../src/ground/client/client.ts";
import { createLog } from "../../src/ground/host/log.ts";
import { startDaemon } from "../../src/processes/daemon/daemon.ts";
import { ManualClock } from "../support/in-process.ts";
import { onCleanup, scratch } from "../support/scratch.ts";

/** A daemon inside the test's process, on a clock of its own. Give it only tasks that no agent takes. */
export async function daemonAt(start, config = "") {
  const state = scratch();
  const at = (name) => join(state, name);
  const paths = {
    state,
    configDirectory: state,
    config: at("config.toml"),
    socket: at("colibri.sock"),
    ledger: at("ledger/colibri.sqlite"),
    lock: at("daemon.lock"),
    log: at("daemon.log"),
  };
  writeFileSync(paths.config, config);
  const clock = new ManualClock();
  clock.wall = Date.parse(start);
  const daemon = {
    clock,
    async start() {
      this.running = await startDaemon(paths, createLog(paths.log), clock);
      this.client = await Client.open(dialSocket(paths.socket));
      return this;
    },
    async stop() {
      this.client.close();
      await this.running.stop();
    },
    call: (method, params) => daemon.client.request(method, params),
  };
  onCleanup(() => daemon.stop());
  return daemon.start();
}
