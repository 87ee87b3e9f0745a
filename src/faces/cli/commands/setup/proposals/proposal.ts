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
