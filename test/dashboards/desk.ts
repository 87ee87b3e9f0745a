import { openWeb } from "./browser.ts";

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const shows = (within, text) => within.getByText(text).first().waitFor();
export const overflowOf = (page) =>
  page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);

/** Signs a browser in and goes to the desk, at its first task or at this one. */
export async function openDesk(colibri, options, task) {
  const page = await openWeb(colibri, options);
  await page.evaluate((hash) => location.assign(hash), `#/review${task ? `?task=${task.id}` : ""}`);
  return page;
}

/** Waits until the desk shows this task, and takes a key or a click for it. */
export async function inHand(page, { id }) {
  await page.locator(`.desk-bar[data-settled="${id}"]:not(:has([aria-disabled]))`).waitFor();
}
