import { expect, test } from "bun:test";
import { createTwoFilesPatch } from "diff";
import * as fc from "fast-check";
import { opened, rowsOf, sideBySide } from "../../src/faces/dashboard/diff-lines.ts";
import { startGateway } from "../gateway/gateway.ts";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { until } from "../support/until.ts";
import { accessibilityFaults, PHONE } from "./browser.ts";
import { button, openDesk, overflowOf, shows } from "./desk.ts";
import { png } from "./shop.ts";

const numbered = (count) => Array.from({ length: count }, (_, index) => `const n${index + 1} = 0;\n`).join("");
const fileOn = (page, path) => page.locator(".file", { has: page.getByRole("heading", { name: path, exact: true }) });
const linesOf = (file) => file.locator(".line code").allTextContents();
const isInWindow = (locator) =>
  locator.evaluateAll((elements) =>
    elements.some((element) => {
      const { x, y, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(x + 20, y + height / 2));
    }),
  );

test("with every gap opened, each side of a diff is its file, inline and side by side", () => {
  const line = fc.constantFrom("a = 1;\n", "a = 2;\n", "b\r\n", "\n", "@@ -1 +1 @@\n", "\\ x\n", "-- y\n");
  const edit = fc.oneof(
    { weight: 8, arbitrary: line.map((text) => [text, text]) },
    fc.tuple(line, line),
    fc.tuple(line, fc.constant("")),
    fc.tuple(fc.constant(""), line),
  );
  const edits = fc.array(edit, { maxLength: 60, size: "max" });
  const ENDINGS = { LF: "\n", CRLF: "\r\n", none: "" };
  const textOf = (lines) => lines.map(({ text, ending }) => text + ENDINGS[ending]).join("");
  const holds = (pairs, unended) => {
    const [before, after] = [0, 1].map(
      (side) => pairs.map((pair) => pair[side]).join("") + (unended === side ? "z" : ""),
    );
    fc.pre(before !== after);
    const whole = createTwoFilesPatch("a", "b", before, after, "", "", { context: 3 });
    const file = { patch: whole.slice(whole.indexOf("\n@@") + 1), old: {}, new: {} };
    const rows = rowsOf(file).flatMap((row) => (row.kind === "gap" ? opened(row, after) : row));
    const columns = sideBySide(rows);
    for (const [column, side, without, text] of [
      [0, "old", "added", before],
      [1, "new", "removed", after],
    ]) {
      const lines = rows.filter(({ kind }) => kind !== without);
      expect(textOf(lines)).toBe(text);
      expect(lines.map((one) => one[side])).toEqual(lines.map((_, index) => index + 1));
      expect(columns.flatMap((pair) => pair[column] ?? []).every((one, index) => one === lines[index])).toBe(true);
      expect(columns.filter((pair) => pair[column]).length).toBe(lines.length);
    }
  };
  fc.assert(fc.property(edits, fc.integer({ min: 0, max: 3 }), holds), { seed: 21, numRuns: 300 });
});

test("a diff hides nothing: endings, blanks, unseen characters, images, binaries, modes and folded files", async () => {
  const colibri = await startGateway();
  const repo = makeRepo({
    "ends.txt": "one\ntwo\n",
    "roles.py": "def role():\n    return 'admin'\n",
    "long.js": numbered(100),
    "logo.png": png(8, [0, 0, 0]),
    "run.sh": "true\n",
  });
  const script = String.raw`
    head -c 7000000 /dev/urandom > a.bin; echo ${png(24, [200, 90, 40]).toString("base64")} | base64 -d > logo.png
    printf 'one\r\ntwo' > ends.txt; chmod +x run.sh; seq 3 > package-lock.json; sed -i 's/n50 = 0/n50 = 7/' long.js
    printf "def role():\n\treturn 'ad\342\200\213min' # \342\200\256 p\320\260ss \342\235\244\357\270\217 \n" > roles.py
    echo '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>top.document.title = 1</script></svg>' > z.svg`;
  const task = await colibri.shell(script, { repo });
  const page = await openDesk(colibri, { viewport: { width: 1600, height: 2400 } });
  await shows(fileOn(page, "z.svg"), "<script>");
  await shows(fileOn(page, "a.bin"), "6.7 MB");
  expect(await linesOf(fileOn(page, "ends.txt"))).toEqual(["oneLF", "two", "oneCRLF", "twono newline at the end"]);
  const roles = fileOn(page, "roles.py");
  expect(await roles.locator(".hidden-character").allTextContents()).toEqual(["\\u200b", "\\u202e", "\\u0430"]);
  expect(await roles.locator(".space, .tab").allTextContents()).toEqual(["    ", "\t", " "]);
  await shows(fileOn(page, "logo.png"), "Before · 8 × 8");
  await shows(fileOn(page, "logo.png"), "After · 24 × 24");
  await shows(fileOn(page, "z.svg"), "After · 9 × 9");
  expect(await page.title()).toContain("Review");
  await shows(fileOn(page, "run.sh"), "executable");

  const lockfile = fileOn(page, "package-lock.json");
  expect(await linesOf(lockfile)).toEqual([]);
  await button(lockfile, "package-lock.json").click();
  await until(async () => (await linesOf(lockfile)).join() === "1,2,3");

  const long = fileOn(page, "long.js");
  expect(await long.locator(".word").allTextContents()).toEqual(["0", "7"]);
  await shows(long.locator(".hljs-keyword"), "const");
  await button(long, "Show the lines before").click();
  await button(long, "Show 26 lines").waitFor();
  await button(long, "Show the rest").click();
  await shows(long, "const n100 = 0;");
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.keyboard.press("s");
  await shows(long.locator(".pair:has(.delete) .insert"), "n50 = 7");

  await button(long, "Viewed").click();
  await page.reload();
  await shows(page, "1 viewed");
  expect(await linesOf(long)).toEqual([]);
  await page.getByLabel("Filter files").fill("ROLES");
  await until(async () => (await page.locator(".file").count()) === 1);
  expect(page.url()).toEndWith(`#/review?task=${task.id}`);
  expect(page.faults).toEqual([]);
});

test("a long diff draws only what is near, every line can be reached, and on a phone it starts folded", async () => {
  const colibri = await startGateway();
  const task = await colibri.shell(
    "for n in $(seq 10 99); do seq 100 | sed s/^/$(printf %0150d 0)file$n-/ > $n.txt; done",
    {
      repo: makeRepo(),
    },
  );
  const { files } = await colibri.call("task.files", { id: task.id });
  expect([files[0].patch.length > 0, files.at(-1).patch]).toEqual([true, undefined]);
  const page = await openDesk(colibri, {}, task);
  await shows(page, "file10-1");
  await page.keyboard.press("f");
  await page.getByRole("navigation", { name: "Changed files" }).getByRole("button", { name: "40.txt" }).click();
  await until(() => isInWindow(page.locator(".line", { hasText: /file40-1$/ })));
  await page.keyboard.press("v");
  await until(() => isInWindow(page.locator(".line", { hasText: /file41-1$/ })));
  await page.keyboard.press("[");
  await until(() => isInWindow(page.locator(".chosen", { hasText: /file39-1$/ })));
  // The page grows as its last patches come and their lines wrap.
  const last = page.locator(".line", { hasText: /file99-100$/ });
  await until(async () => {
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    return isInWindow(last);
  });
  await until(async () => (await page.locator(".line").count()) < 500);

  const phone = await openDesk(colibri, PHONE, task);
  await button(phone, "12.txt").waitFor();
  expect([await phone.locator(".line").count(), await overflowOf(phone)]).toEqual([0, 0]);
  await button(phone, "12.txt").click();
  await shows(phone, "file12-1");
  expect([...page.faults, ...phone.faults]).toEqual([]);
});

test("a running task's diff follows its workspace, with no event to tell of a change", async () => {
  const colibri = await startGateway();
  const script = `echo early > a.txt; ${WAIT_FOR_RELEASE}; echo late > b.txt; sleep 600`;
  const task = await colibri.intake({ command: ["sh", "-c", script], repo: makeRepo() });
  const page = await openDesk(colibri);
  await page.goto(new URL(`#/task/${task.id.slice(0, 6)}/diff`, page.url()).href);
  await shows(page.locator(".insert"), "early");
  await colibri.release(task);
  await shows(page.locator(".insert"), "late");
  await colibri.call("task.cancel", { id: task.id });
  await colibri.finished(task);
});
