// Clears a morning of 50 mixed tasks at the browser's review desk, and opens and scrolls a diff of 50,000 lines.
// The terminal's desk is timed on the same work.
// Usage: scripts/bun bench/desk.ts [chromium|firefox] [morning|diff]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SETTLING_MS } from "../src/faces/dashboard/action.ts";
import { inHand, openDesk } from "../test/dashboards/desk.ts";
import { heldWrite } from "../test/dashboards/night.ts";
import { startGateway } from "../test/gateway/gateway.ts";
import { askOnce } from "../test/support/asking.ts";
import { ROOT } from "../test/support/colibri.ts";
import { git, makeRepo } from "../test/support/repo.ts";
import { until } from "../test/support/until.ts";
import { bench, median, percentile, report, timed } from "./support/measure.ts";
import { startTui } from "./support/tui.ts";

const [browser = "chromium", only] = process.argv.slice(2);
const FILES = 500;
const LINES_A_FILE = 100;
const SCROLL = { frames: 600, pixels: 60 };

/** Real code to show: this project's own, with no blank lines, in pieces of one length. */
const CODE = [...new Bun.Glob("src/**/*.ts").scanSync(ROOT)]
  .sort()
  .flatMap((path) => readFileSync(join(ROOT, path), "utf8").split("\n"))
  .filter((line) => /\w/.test(line));
const sources = (count: number): Record<string, string> =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => {
      const start = (index * LINES_A_FILE) % (CODE.length - LINES_A_FILE);
      return [
        `src/part${Math.floor(index / 20)}/file${index}.ts`,
        `${CODE.slice(start, start + LINES_A_FILE).join("\n")}\n`,
      ];
    }),
  );

/** Changes a word on every second line. */
const rewrite = (files: string): string => `sed -E -i '1~2s/\\w+/&Next/' ${files}`;

/** Runs in the page: the time from the next key until the frame in which `selector` matches has been painted. */
function watchPaint(selector: string): void {
  window.painted = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`Nothing that matches ${selector} was painted.`)), 30_000);
    const watch = ({ key, timeStamp }: KeyboardEvent): void => {
      if (key === "Control") return;
      removeEventListener("keydown", watch, true);
      const look = (): unknown =>
        document.querySelector(selector)
          ? setTimeout(() => resolve(performance.now() - timeStamp))
          : requestAnimationFrame(look);
      requestAnimationFrame(look);
    };
    addEventListener("keydown", watch, true);
  });
}

function reportSpread(what: string, times: number[]): void {
  report(`${what}, median`, median(times), "ms");
  report(`${what}, 95th percentile`, percentile(times, 0.95), "ms");
  report(`${what}, longest`, Math.max(...times), "ms");
}

/** Each kind of task: how many there are, what its agent does, and the keys that clear it. Text in a list is typed. */
function kindsOfTask(): {
  count: number;
  steps(change: string, n: number): string[];
  verify?: null;
  keys: (string | string[])[];
}[] {
  const tested = (change: string, n: number): string[] => [
    change,
    `write: test/${n}.sh grep -q Next src/*/file${n * 2}.ts`,
  ];
  const later = ["---", "run: sleep 900"];
  const send = (text: string): (string | string[])[] => ["r", [text], "Control+Enter"];
  return [
    { count: 2, steps: () => [heldWrite().step, "run: sleep 900"], keys: ["y", "Control+Enter"] },
    {
      count: 3,
      steps: () => [askOnce("Which currency?"), ...later],
      keys: send("Euros"),
    },
    { count: 4, steps: () => ["fail: The build needs libvips 8.16"], keys: ["x"] },
    { count: 4, steps: (change) => [change, "run: rm test/old.sh; echo 'exit 0' > check.sh"], keys: ["x"] },
    { count: 4, steps: (change) => [change], verify: null, keys: ["y"] },
    { count: 9, steps: (change) => [change], keys: ["y"] },
    { count: 4, steps: (change, n) => [...tested(change, n), ...later], keys: send("Keep the old names") },
    { count: 20, steps: tested, keys: ["y"] },
  ];
}

async function clearMorning(): Promise<void> {
  const check = { "check.sh": "for t in test/*.sh; do sh $t || exit 1; done\n", "test/old.sh": "test -d src\n" };
  const repo = makeRepo({ ...sources(100), ...check });
  const colibri = await startGateway({
    config: `max_running = 16\n[repos.shop]\npath = "${repo}"\nmarking_time = "0s"`,
  });
  const keysFor = new Map<string, (string | string[])[]>();
  for (const { count, steps, verify = "sh check.sh", keys } of kindsOfTask()) {
    for (let made = 0; made < count; made++) {
      const n = keysFor.size;
      const change = `run: ${rewrite(`src/*/file${n * 2}.ts src/*/file${n * 2 + 1}.ts`)}`;
      const params = { title: `Task ${n}`, repo, verify: verify ?? undefined, maxAttempts: 1 };
      keysFor.set((await colibri.script(steps(change, n), params)).id, keys);
    }
  }
  const night = await until(
    async () => {
      await Bun.sleep(1000);
      const { needsYou, failed, ready } = await colibri.call("report.get");
      return needsYou.length + failed.length + ready.length === keysFor.size && { needsYou, failed, ready };
    },
    "the night to end",
    900_000,
  );
  await colibri.call("staging.list", { wait: true });
  for (const [name, { length }] of Object.entries(night)) report(`Tasks: ${name}`, length, "");

  const tui = startTui(colibri.env);
  await tui.press("", "Review");
  await tui.press("7", `1 of ${keysFor.size}`);
  const inTerminal: number[] = [];
  for (let place = 2; place <= keysFor.size; place++) {
    await Bun.sleep(SETTLING_MS);
    inTerminal.push(await tui.press("j", `${place} of ${keysFor.size}`));
  }
  reportSpread("Terminal: next task, by j", inTerminal);
  await tui.press("1", "Agents]");

  const page = await openDesk(colibri, { browser });
  await page.locator("[data-task]").waitFor();
  const order = await page.locator(".queue a").evaluateAll((links) => links.map(({ href }) => href.split("=")[1]));
  /** A task is painted once its diff is there, or its transcript if it has none. */
  const press = async (key: string, next?: string): Promise<number> => {
    await page.evaluate(watchPaint, next ? `[data-task="${next}"] :is(.line, .scroller)` : ".page-head");
    await page.keyboard.press(key);
    return page.evaluate(() => window.painted);
  };
  const browsing: number[] = [];
  for (const [place, id] of order.slice(0, -1).entries()) {
    await inHand(page, { id });
    browsing.push(await press("j", order[place + 1]));
  }
  reportSpread("Next task, by j", browsing);

  await page.locator(".queue a").first().click();
  const [direct, afterForm, counts]: number[][] = [[], [], []];
  const clearing = await timed(async () => {
    for (const [place, id] of order.entries()) {
      await inHand(page, { id });
      const keys = keysFor.get(id) ?? [];
      for (const key of keys.slice(0, -1)) {
        if (Array.isArray(key)) await page.keyboard.insertText(key.join());
        else await page.keyboard.press(key).then(() => page.getByRole("dialog").waitFor());
      }
      (keys.length > 1 ? afterForm : direct).push(await press(keys.at(-1), order[place + 1]));
      counts.push(keys.filter((key) => !Array.isArray(key)).length);
    }
    await page.getByRole("heading", { name: "All clear" }).waitFor();
    await page.keyboard.press("l");
    await page.getByRole("region", { name: "What lands" }).waitFor();
    await page.keyboard.press("Enter");
    await page.locator(".toast", { hasText: /Landed \d+ tasks/ }).waitFor({ timeout: 120_000 });
  });
  const { needsYou, failed, ready } = await colibri.call("report.get");
  reportSpread("Next task, after accepting or rejecting", direct);
  reportSpread("Next task, after a form, with the daemon's answer", afterForm);
  report(
    "Keys for all tasks",
    counts.reduce((sum, count) => sum + count),
    "",
  );
  report("Keys for one task, at most", Math.max(...counts), "");
  report("Tasks landed, with two more keys", Number(git(repo, "rev-list", "--count", "main")) - 1, "");
  report("Tasks left undecided", needsYou.length + failed.length + ready.length, "");
  report("The whole morning, reading nothing", clearing / 1000, "s");
  await page.context().browser().close();
  await colibri.call("dispatch.pause", { now: true });
}

/** Runs in the page: scrolls a frame at a time, and counts the frames in which part of the window had no lines yet. */
async function scrollInPage({ frames, pixels }: typeof SCROLL): Promise<{ gaps: number[]; blank: number }> {
  const gaps: number[] = [];
  let blank = 0;
  let last: number = await new Promise(requestAnimationFrame);
  for (let frame = 0; frame < frames; frame++) {
    scrollBy(0, pixels);
    const now: number = await new Promise(requestAnimationFrame);
    if (document.elementFromPoint(innerWidth - 100, innerHeight - 100)?.matches(".lines > div:empty")) blank++;
    gaps.push(now - last);
    last = now;
  }
  return { gaps, blank };
}

async function readLargeDiff(): Promise<void> {
  const colibri = await startGateway();
  const task = await colibri.shell(rewrite("src/*/*.ts"), { repo: makeRepo(sources(FILES)) });
  report("Large diff: files", task.changes.files, "");
  report("Large diff: added and removed lines", task.changes.insertions + task.changes.deletions, "");
  const tui = startTui(colibri.env);
  await tui.press("", "Review");
  report("Terminal: from the key to the large diff's lines", await tui.press("7", "▾"), "ms");
  const paging: number[] = [];
  for (let round = 0; round < 100; round++) paging.push(await tui.press(" ", "more ↓"));
  reportSpread("Terminal: a page down", paging);
  await tui.press("1", "Agents]");

  const page = await openDesk(colibri, { browser, viewport: { width: 1680, height: 1000 } });
  const opening: number[] = [];
  for (let round = 0; round < 7; round++) {
    // A fresh page has read nothing ahead, and has compiled nothing.
    await page.evaluate(() => location.assign("#/schedules"));
    await page.reload();
    await page.locator(".empty").waitFor();
    await page.evaluate(watchPaint, ".line .hljs-keyword");
    await page.keyboard.press("2");
    opening.push(await page.evaluate(() => window.painted));
  }
  report("Large diff: from the key to coloured lines, median", median(opening), "ms");
  report("Large diff: from the key to coloured lines, longest", Math.max(...opening), "ms");
  await Bun.sleep(2000);
  const { gaps, blank } = await page.evaluate(scrollInPage, SCROLL);
  reportSpread(`Scrolling ${SCROLL.pixels} px a frame: time of a frame`, gaps);
  report("Frames with lines still missing", blank, `of ${SCROLL.frames}`);
}

await bench(async () => {
  if (only !== "morning") await readLargeDiff();
  if (only !== "diff") await clearMorning();
});
