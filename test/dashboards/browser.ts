import { chromium } from "playwright-core";
import { onCleanup, scratch } from "../support/scratch.ts";

export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };

/** A page in Debian's Chromium. `page.faults` collects its errors, policy violations and requests to other origins. */
export async function newPage(options = {}) {
  const executablePath = Bun.which("chromium");
  if (!executablePath) throw new Error("chromium is not installed");
  const browser = await chromium.launch({ executablePath, env: { PATH: process.env.PATH, HOME: scratch() } });
  onCleanup(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  const page = Object.assign(await context.newPage(), { faults: [] });
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => page.faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && page.faults.push(message.text()));
  page.on("request", (request) => {
    if (new URL(request.url()).hostname !== "127.0.0.1" && !request.isNavigationRequest())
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
