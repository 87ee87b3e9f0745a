// A recorded verdict, as a whole hook process and with 50 callers at once, against cc-safety-net.
import { join } from "node:path";
import { dialSocket } from "../src/ground/client/bun-socket.ts";
import { Client } from "../src/ground/client/client.ts";
import { COLIBRI, startColibri } from "../test/support/colibri.ts";
import { scratch } from "../test/support/scratch.ts";
import { bench, inTurns, median, mustRun, percentile, report, timed, wholeProcess } from "./support/measure.ts";
import { installPeer, QUIET } from "./support/peers.ts";

const CALLS = 10_000;
const WARM_UP = 2000;

let asked = 0;
const nextCommand = (): string => `cd src && grep -rn "name${++asked}" . | head -20 > /tmp/found-${asked}.txt`;

async function timeCalls(socket: string, count: number): Promise<number[]> {
  const client = await Client.open(dialSocket(socket));
  const times: number[] = [];
  const ask = async (): Promise<void> => {
    const input = { command: nextCommand() };
    const { allow, reason } = await client.call("gate.ask", { callId: String(asked), tool: "bash", input });
    if (!allow) throw new Error(reason);
  };
  while (times.length < count) times.push(await timed(ask));
  client.close();
  return times;
}

await bench(async () => {
  const peer = join(
    await installPeer("guard-peer", ["cc-safety-net@2.4.5"]),
    "node_modules/cc-safety-net/dist/bin/cc-safety-net.js",
  );
  const colibri = await startColibri();
  const task = await colibri.reaches(colibri.script(["sleep: 600"]), { status: "started" });
  const cwd = join(colibri.home, "tasks", task.id);
  const [socket = ""] = new Bun.Glob("*/sockets/agent.sock").scanSync({ cwd, absolute: true, onlyFiles: false });
  await timeCalls(socket, WARM_UP);

  const home = scratch();
  const hookInput = (cwd: string): string =>
    JSON.stringify({
      hook_event_name: "PreToolUse",
      cwd,
      tool_name: "Bash",
      tool_input: { command: nextCommand() },
      tool_use_id: String(asked),
    });
  const hook = [COLIBRI, "hook", "claude"];
  const env = { COLIBRI_DAEMON_SOCKET: socket };
  const answer = await mustRun(hook, { env, stdin: hookInput("/workspace") });
  if (!answer.includes('"allow"')) throw new Error(`The hook did not reach the gate: ${answer}`);
  const processes = await inTurns(60, {
    "colibri hook, as a whole process": () => wholeProcess(hook, { env, stdin: hookInput("/workspace") })(),
    "cc-safety-net, as a whole process": () =>
      wholeProcess([Bun.which("node") ?? "node", peer, "hook", "--claude-code"], {
        env: { ...QUIET, HOME: home },
        stdin: hookInput(home),
      })(),
  });
  for (const [name, ms] of Object.entries(processes)) report(name, ms, "ms");

  for (const callers of [1, 50]) {
    const times = (await Promise.all(Array.from({ length: callers }, () => timeCalls(socket, CALLS / callers)))).flat();
    report(`A recorded verdict, ${callers} at once: median`, median(times), "ms");
    report(`A recorded verdict, ${callers} at once: p99`, percentile(times, 0.99), "ms");
  }
});
