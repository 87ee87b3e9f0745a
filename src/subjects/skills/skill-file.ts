import { readFrontMatter } from "../../ground/project/front-matter.ts";

const NAME = /^(?=.{1,64}$)[\p{Ll}\p{Lo}\p{N}]+(-[\p{Ll}\p{Lo}\p{N}]+)*$/u;
const LONGEST_DESCRIPTION = 1024;

export interface SkillFile {
  description: string;
  body: string;
  /** Ways in which it strays from the format, and is used all the same. */
  warnings: string[];
}

/** Reads the `SKILL.md` of the skill with this name, which is its directory's. Throws when it cannot be used. */
export function parseSkillFile(source: string, name: string): SkillFile {
  const { fields, body = "" } = readFrontMatter(source) ?? {};
  if (!fields) throw new Error("It does not start with front matter between two --- lines.");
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
    body: body.trim(),
    warnings: warnings.filter((warning) => warning !== false),
  };
}
