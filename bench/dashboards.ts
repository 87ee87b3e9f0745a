// Time from key to paint, CPU at rest, and time to notice a daemon that hangs, of both dashboards with 200 live agents and 100,000 stored tasks.
// Usage: scripts/bun bench/dashboards.ts   (needs Linux and chromium)
import { readFileSync } from "node:fs";
import { openWeb } from "../test/dashboards/browser.ts";
import { startGateway } from "../test/gateway/gateway.ts";
import { onCleanup } from "../test/support/scratch.ts";
import { until } from "../test/support/until.ts";
import { bench, inFlight, median, percentile, report, timed } from "./support/measure.ts";
import { startTui } from "./support/tui.ts";

const AGENTS = 200;
const STORED = 100_000;
/** Ages are shown to the second at first, and tick every 30 seconds from here on. */
const SETTLING_MS = 95_000;
const QUIET_MS = 30_000;

/** User and system time in ticks of 10 ms, with that of threads which have ended. */
function cpuMsOf(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13);
  return (Number(user) + Number(system)) * 10;
}

async function sample(what: string, rounds: number, measure: (round: number) => Promise<number>): Promise<void> {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) {
    times.push(await measure(round));
    await Bun.sleep(50);
  }
  report(`${what}, median`, median(times), "ms");
  report(`${what}, 95th percentile`, percentile(times, 0.95), "ms");
}

/** Runs in the page: the time from a key until the frame after the one in which `selector` matches. */
function pressInPage([key, selector]: string[]): Promise<number> {
  const start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  return new Promise((resolve) => {
    const look = (): unknown =>
      document.querySelector(selector)
        ? setTimeout(() => resolve(performance.now() - start))
        : requestAnimationFrame(look);
    requestAnimationFrame(look);
  });
}

await bench(async () => {
  const colibri = await startGateway({ config: `max_running = ${AGENTS}` });
  await inFlight(200, STORED, (index) => colibri.call("task.create", { title: `Stored task ${index}` }));
  await inFlight(10, AGENTS, (index) => colibri.script(["run: sleep 900"], { title: `Live task ${index}` }));
  const asleep = async (): Promise<boolean> =>
    (await colibri.call("snapshot")).panes.filter(({ tool }) => tool).length === AGENTS;
  await until(async () => (await Bun.sleep(500)) ?? asleep(), "every agent", 300_000);
  await Bun.sleep(SETTLING_MS);

  const tui = startTui(colibri.env);
  report("Terminal: start to the first full screen", await tui.press("", `1 of ${AGENTS}`), "ms");
  await sample("Terminal: next row", 100, (round) => tui.press("j", ` ${round + 2} of ${AGENTS}`));
  await sample("Terminal: open a transcript", 20, async () => {
    const ms = await tui.press("\r", "Attempt 1");
    await tui.press("q", "STATE");
    return ms;
  });
  await sample("Terminal: to the list of tasks", 20, async () => {
    const ms = await tui.press("2", "STATUS");
    await tui.press("1", "STATE");
    return ms;
  });
  await tui.press("2", "STATUS");
  report("Terminal: search that reads every task", await tui.press("/nowhere", "Nothing matches"), "ms");
  await tui.press("\r1", "STATE");

  const page = await openWeb(colibri);
  const switchTo = (key: string, selector: string) => async (): Promise<number> => {
    await page.evaluate(pressInPage, ["8", ".empty"]);
    return page.evaluate(pressInPage, [key, selector]);
  };
  await sample("Web: to the board", 20, switchTo("5", ".task"));
  await sample(`Web: to the list of ${AGENTS} agents`, 20, switchTo("4", ".pane"));

  const devtools = await page.context().browser().newBrowserCDPSession();
  const cpuMs = async (): Promise<Record<string, number>> => ({
    "Terminal dashboard": cpuMsOf(tui.pid),
    "The page's renderer": (await devtools.send("SystemInfo.getProcessInfo")).processInfo
      .filter(({ type }) => type === "renderer")
      .reduce((sum, { cpuTime }) => sum + cpuTime * 1000, 0),
    Daemon: cpuMsOf(colibri.daemon.pid),
  });
  await Bun.sleep(QUIET_MS);
  const before = await cpuMs();
  await Bun.sleep(QUIET_MS);
  for (const [name, ms] of Object.entries(await cpuMs())) {
    report(`${name}: CPU at rest`, ((ms - (before[name] ?? 0)) / QUIET_MS) * 100, "% of a core");
  }

  colibri.daemon.kill("SIGSTOP");
  onCleanup(() => colibri.daemon.kill("SIGCONT"));
  const [inTerminal, inPage] = await Promise.all([
    tui.press("", "Reconnecting"),
    timed(() => page.getByText("Reconnecting").waitFor()),
  ]);
  report("Terminal: notice that the daemon hangs", inTerminal, "ms");
  report("Web: notice that the daemon hangs", inPage, "ms");
});
