// For a reviewer that cannot be kept from loading instructions out of its workspace, which holds its author's files.
import { posix } from "node:path";
import type { Committed } from "../../../ground/project/committed.ts";

const LINK = "120000";
/** The files and folders, at any depth, from which agents take instructions, skills and settings. */
const INSTRUCTS = new RegExp(
  `(^|/)(${[
    String.raw`(agents?|claude|gemini|qwen|crush|context)(\.local|\.override)?\.md`,
    String.raw`\.?(opencode|crush|mcp)\.jsonc?`,
    String.raw`\.(rules|cursorrules|clinerules|windsurfrules|goosehints)`,
    String.raw`\.(agents|augment|claude|codex|cursor|gemini|goose|kilocode|kiro|opencode|pi|qwen|roo|windsurf|zot)`,
    String.raw`\.github/(copilot-instructions\.md|agents|instructions|prompts|skills)`,
  ].join("|")})(/|$)`,
  "i",
);

/** What a file brings in, as paths or globs: a link's target, `@path` in Markdown, and OpenCode's `instructions`. */
async function broughtInBy(base: Committed, path: string): Promise<string[]> {
  const { mode, oid = "" } = base.entries.get(path) ?? {};
  if (mode !== LINK && !/\.(md|jsonc?)$/i.test(path)) return [];
  const text = String((await base.read([oid]))[0]);
  const listed =
    /"instructions"\s*:\s*\[([^\]]*)/
      .exec(text)?.[1]
      ?.split('"')
      .filter((_, at) => at % 2 === 1) ?? [];
  const imported = text.match(/(?<=(^|\s)@)[\w./-]*\w/g) ?? [];
  const beside = (name: string): string => posix.join(posix.dirname(path), name).replace(/\/$/, "");
  if (mode === LINK) return [beside(text), `${beside(text)}/**`];
  return [...imported.map(beside), ...listed.flatMap((name) => [beside(name), `**/${posix.normalize(name)}`])];
}

/** The files that could instruct an agent, and that are not in `head` as they are in `base`. */
export async function changedRuleFiles(base: Committed, head: Committed): Promise<string[]> {
  const paths = [...new Set([...base.entries.keys(), ...head.entries.keys()])];
  const rules = new Set(paths.filter((path) => INSTRUCTS.test(path)));
  // The loop also visits what is added during it.
  for (const rule of rules) {
    for (const pattern of base.entries.has(rule) ? await broughtInBy(base, rule) : []) {
      const glob = new Bun.Glob(pattern);
      for (const path of paths) if (glob.match(path)) rules.add(path);
    }
  }
  return [...rules].filter((path) => !Bun.deepEquals(base.entries.get(path), head.entries.get(path)));
}
