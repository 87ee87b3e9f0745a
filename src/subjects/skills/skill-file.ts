import { messageOf } from "../../ground/protocol/errors.ts";

const FRONT_MATTER = /^\s*---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|$)/s;
const NAME = /^(?=.{1,64}$)[\p{Ll}\p{Lo}\p{N}]+(-[\p{Ll}\p{Lo}\p{N}]+)*$/u;
const LONGEST_DESCRIPTION = 1024;

export interface SkillFile {
  description: string;
  body: string;
  /** Ways in which it strays from the format, and is used all the same. */
  warnings: string[];
}

/** A description with an unquoted colon is the commonest fault, and its meaning is plain. */
function readYaml(text: string): Record<string, unknown> {
  try {
    return Object(Bun.YAML.parse(text));
  } catch (error) {
    const quoted = text.replace(/^description:[ \t]*([^\s"'>|].*(?:\n[ \t]+\S.*)*)/m, (_, words: string) => {
      return `description: ${JSON.stringify(words)}`;
    });
    if (quoted !== text) return readYaml(quoted);
    throw new Error(`Its front matter is not YAML: ${messageOf(error)}`);
  }
}

/** Reads the `SKILL.md` of the skill with this name, which is its directory's. Throws when it cannot be used. */
export function parseSkillFile(source: string, name: string): SkillFile {
  const text = source.replace(/\r\n?/g, "\n");
  const [head, yaml = ""] = FRONT_MATTER.exec(text) ?? [];
  if (head === undefined) throw new Error("It does not start with front matter between two --- lines.");
  // Text that was copied from a web page has no-break spaces, which YAML does not take for spaces.
  const fields = readYaml(yaml.replaceAll("\u00a0", " "));
  const description = typeof fields.description === "string" ? fields.description.replace(/\s+/g, " ").trim() : "";
  if (description === "") throw new Error("It has no description.");
  const warnings = [
    (typeof fields.name !== "string" || fields.name.normalize("NFKC") !== name) &&
      `Its name is not its directory's. It is listed as ${name}.`,
    !NAME.test(name) && "A name should be up to 64 lower-case letters and digits, joined by single hyphens.",
    description.length > LONGEST_DESCRIPTION && `Its description is cut at ${LONGEST_DESCRIPTION} characters.`,
  ];
  return {
    description: description.slice(0, LONGEST_DESCRIPTION).toWellFormed(),
    body: text.slice(head.length).trim(),
    warnings: warnings.filter((warning) => warning !== false),
  };
}
