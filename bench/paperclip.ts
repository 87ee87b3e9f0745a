// Start, idle memory and a status command, against Paperclip and a bare Node. Needs postgresql.
import { join } from "node:path";
import { familyOf, listProcesses } from "../src/ground/host/processes.ts";
import { chatModel, withAgent } from "../test/support/chat-model.ts";
import { COLIBRI, Colibri } from "../test/support/colibri.ts";
import { scratch } from "../test/support/scratch.ts";
import { until } from "../test/support/until.ts";
import { comeToRest, IDLE_MS, use } from "./support/idle.ts";
import { bench, inTurns, pssOf, report, timed, wholeProcess } from "./support/measure.ts";
import { freePort, installPeer, peerNode, QUIET, startPostgres, startServer } from "./support/peers.ts";

const wakeUps = async (pid: number): Promise<number> =>
  Number(/^voluntary_ctxt_switches:\s*(\d+)/m.exec(await Bun.file(`/proc/${pid}/status`).text())?.[1]);

await bench(async () => {
  const node = await peerNode();
  const cli = [
    node,
    join(await installPeer("paperclip", ["paperclipai@2026.916.1"]), "node_modules/paperclipai/dist/index.js"),
  ];
  const postgres = await startPostgres();
  const port = freePort();
  const env = {
    ...QUIET,
    PATH: "/usr/bin:/bin",
    HOME: scratch(),
    HOST: "127.0.0.1",
    PORT: String(port),
    DATABASE_URL: postgres.url,
    PAPERCLIP_TELEMETRY_DISABLED: "1",
    PAPERCLIP_UPDATE_CHECK: "0",
    PAPERCLIP_ANNOUNCEMENTS_ENABLED: "false",
    PAPERCLIP_OPEN_ON_LISTEN: "false",
    PAPERCLIP_NO_BROWSER: "1",
    PAPERCLIP_MIGRATION_AUTO_APPLY: "true",
  };
  const healthy = (): Promise<boolean> =>
    fetch(`http://127.0.0.1:${port}/api/health`).then(
      (reply) => reply.ok,
      () => false,
    );
  let paperclip = startServer([...cli, "onboard", "--yes", "--no-install-service"], env);
  await until(healthy, "Paperclip's first start", 300_000);
  const colibri = await new Colibri(withAgent(chatModel([{ text: "ok" }]), "test")).start();

  const ready = await inTurns(3, {
    async paperclip() {
      paperclip.kill();
      await paperclip.exited;
      paperclip = startServer([...cli, "run"], env);
      return timed(() => until(healthy, "Paperclip", 300_000));
    },
    async colibri() {
      await colibri.kill("SIGTERM");
      return timed(async () => (await colibri.start()).call("status"));
    },
  });
  report("Ready after start: Colibri", ready.colibri, "ms");
  report("Ready after start: Paperclip, its database already up", ready.paperclip, "ms");

  const status = await inTurns(20, {
    "colibri status": wholeProcess([COLIBRI, "status"], { env: colibri.env }),
    "node -e 0": wholeProcess([Bun.which("node") ?? node, "-e", "0"]),
    "paperclipai health": wholeProcess([...cli, "health", "--api-base", `http://127.0.0.1:${port}`], { env }),
  });
  for (const [name, ms] of Object.entries(status)) report(name, ms, "ms");

  await use(colibri);
  await comeToRest(colibri);
  const before = await wakeUps(colibri.daemon.pid);
  await Bun.sleep(IDLE_MS);
  const all = listProcesses();
  const family = (leader: number): number[] => familyOf(leader, all).map(({ pid }) => pid);
  const own = all.filter(({ pid, parent }) => pid === colibri.daemon.pid || parent === colibri.daemon.pid);
  report("Idle memory: Colibri, after 100 tasks", pssOf(own.map(({ pid }) => pid)), "MiB");
  report(
    "Idle memory: Paperclip and its database, unused",
    pssOf([...family(paperclip.pid), ...family(postgres.pid)]),
    "MiB",
  );
  report(
    "Idle wake-ups of Colibri's main thread",
    ((await wakeUps(colibri.daemon.pid)) - before) / (IDLE_MS / 60_000),
    "a minute",
  );
});
