import axe from "axe-core";
import { chromium, firefox } from "playwright-core";
import { onCleanup, scratch } from "../support/scratch.ts";

export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };

/** Playwright drives an unpatched Firefox through WebDriver BiDi. From 1.65 on it sends a command that Debian's lacks. */
const BROWSERS = {
  chromium: () => ({ type: chromium, program: "chromium" }),
  // It cannot be told through that to emulate media, so the colour scheme is a preference.
  firefox: ({ colorScheme }) => ({
    type: firefox,
    program: "firefox-esr",
    channel: "moz-firefox",
    firefoxUserPrefs: { "layout.css.prefers-color-scheme.content-override": colorScheme === "dark" ? 0 : 1 },
  }),
};

/** A page in one of Debian's browsers. `page.faults` collects its errors, policy violations and requests to other origins. */
export async function newPage({ browser: name = "chromium", ...options } = {}) {
  const { type, program, ...launch } = BROWSERS[name](options);
  const executablePath = Bun.which(program);
  if (!executablePath) throw new Error(`${program} is not installed`);
  const browser = await type.launch({ executablePath, ...launch, env: { PATH: process.env.PATH, HOME: scratch() } });
  onCleanup(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  const page = Object.assign(await context.newPage(), { faults: [] });
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => page.faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && page.faults.push(message.text()));
  page.on("request", (request) => {
    const { hostname, protocol } = new URL(request.url());
    if (hostname !== "127.0.0.1" && protocol !== "data:" && !request.isNavigationRequest())
      page.faults.push(request.url());
  });
  return page;
}

/** Signs a browser in as `colibri web` does. */
export async function openWeb(colibri, options, ...flags) {
  const page = await newPage(options);
  await page.goto((await colibri.json("web", ...flags)).url);
  await page.getByRole("heading", { name: "Morning report" }).waitFor();
  return page;
}

/** What axe finds wrong with the page as it is now, by WCAG 2.2 AA and its own best practices. */
export async function accessibilityFaults(page) {
  await page.evaluate(`void (window.axe ?? (() => { ${axe.source} })())`);
  const tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"];
  const { violations } = await page.evaluate((runOnly) => window.axe.run({ runOnly, preload: false }), tags);
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
  );
}
