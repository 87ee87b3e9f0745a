import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { GROUPS } from "../../src/faces/cli/groups.ts";
import { Config } from "../../src/ground/config/schema.ts";
import { REASONS } from "../../src/ground/protocol/reasons.ts";
import { ROOT } from "../support/colibri.ts";

const PAGES = ["README.md", "CONTRIBUTING.md", ...new Bun.Glob("docs/*.md").scanSync(ROOT)];
const read = (page) => readFileSync(join(ROOT, page), "utf8");
const found = (pattern) =>
  PAGES.flatMap((page) => [...read(page).matchAll(pattern)].map(([, text]) => ({ page, text })));

test("every link leads to a file, and the README lists every page", () => {
  const links = found(/\]\((?!https?:|#)([^)#]+)/g);
  expect(links.filter(({ page, text }) => !existsSync(join(ROOT, dirname(page), text)))).toEqual([]);
  expect(PAGES.filter((page) => page.startsWith("docs/") && !read("README.md").includes(`(${page})`))).toEqual([]);
});

test("every link to a section leads to a heading", () => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const isBroken = ({ page, text }) => {
    const [file, section] = text.split("#");
    const headings = read(file ? join(dirname(page), file) : page).matchAll(/^#+ (.+)/gm);
    return !headings.some(([, heading]) => slug(heading) === section);
  };
  expect(found(/\]\((?!https?:)([^)#]*#[^)]+)/g).filter(isBroken)).toEqual([]);
});

test("the page on tasks has every reason that a task can show", () => {
  expect(REASONS.filter((reason) => !read("docs/tasks.md").includes(`\`${reason}\``))).toEqual([]);
});

test("every command that the docs name exists", () => {
  const commands = new Set(["test-agent", ...GROUPS.flatMap(({ commands }) => Object.keys(commands))]);
  const named = found(/(?:^|`|\$ )colibri ([a-z][a-z-]*)/gm);
  expect(named.length).toBeGreaterThan(100);
  expect(named.filter(({ text }) => !commands.has(text))).toEqual([]);
});

test("every config example is TOML, and has no key that the config lacks", () => {
  const unknownKeys = ({ page, text }) =>
    (Config.safeParse(Bun.TOML.parse(text)).error?.issues ?? []).flatMap((issue) =>
      (issue.keys ?? []).map((key) => `${page}: ${key}`),
    );
  expect(found(/```toml\n([^`]*)```/g).flatMap(unknownKeys)).toEqual([]);
});
