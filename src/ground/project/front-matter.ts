import { messageOf } from "../protocol/errors.ts";

const FRONT_MATTER = /^\s*---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|$)/s;
/** A key at the margin, with all the lines that belong to it. */
const FIELD = /^([\w-]+):[ \t]*(.*(?:\n(?:[ \t-].*|$))*)/gm;

/**
 * People write values that are not YAML, such as a description with a colon or `argument-hint: [ticket] [severity]`,
 * and the harnesses take those as text.
 */
function readYaml(text: string): Record<string, unknown> {
  try {
    return Object(Bun.YAML.parse(text));
  } catch (error) {
    const fields = [...text.matchAll(FIELD)].map(([field, key = "", value = ""]) => {
      try {
        return Bun.YAML.parse(field);
      } catch {
        return { [key]: value.trim() };
      }
    });
    if (fields.length === 0) throw new Error(`Its front matter is not YAML: ${messageOf(error)}`);
    return Object.assign({}, ...fields);
  }
}

/** Splits a Markdown file that starts with fields between two `---` lines. Throws when they cannot be read. */
export function readFrontMatter(source: string): { fields: Record<string, unknown>; body: string } | undefined {
  const text = source.replace(/\r\n?/g, "\n");
  const [head, yaml = ""] = FRONT_MATTER.exec(text) ?? [];
  // Text that was copied from a web page has no-break spaces, which YAML does not take for spaces.
  return head === undefined
    ? undefined
    : { fields: readYaml(yaml.replaceAll("\u00a0", " ")), body: text.slice(head.length) };
}
