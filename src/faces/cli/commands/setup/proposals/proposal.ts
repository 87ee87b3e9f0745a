/** What `colibri init` suggests for one part of the config. */
export interface Proposal {
  /** Commented TOML. It starts with a table header, so that proposals can follow one another in any order. */
  toml: string;
  /** What was found, and what the user still has to do. */
  notes: string[];
}

/** A string or a list of strings as a TOML value. */
export const tomlValue = (value: string | string[]): string =>
  Array.isArray(value) ? `[${value.map(tomlValue).join(", ")}]` : JSON.stringify(value);

export const commentedOut = (toml: string): string => toml.replace(/^(?=[^#\n])/gm, "# ");

export const INSTALL_PI = "npm install -g @earendil-works/pi-coding-agent@1.11.0";

/** The stem, or the stem with a number, whichever the section does not have yet. */
export function freeName(stem: string, section: object): string {
  let name = stem;
  for (let count = 2; Object.hasOwn(section, name); count++) name = `${stem}-${count}`;
  return name;
}
