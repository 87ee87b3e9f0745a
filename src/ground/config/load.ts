import { lstatSync, readFileSync } from "node:fs";
import { ColibriError, messageOf } from "../protocol/errors.ts";
import { describeIssues } from "../protocol/issues.ts";
import { Config } from "./schema.ts";

/** Reads and checks the config file. With none, every setting has its default. */
export function loadConfig(file: string): Config {
  let document: unknown;
  let text = "";
  try {
    // A link that leads nowhere is a fault: the defaults would stand in for the operator's limits unseen.
    if (lstatSync(file, { throwIfNoEntry: false })) {
      text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
    }
    document = Bun.TOML.parse(text);
  } catch (error) {
    const line = lineOfFault(text);
    // The parser repeats a value that lacks its quotes, which may be a secret. This goes into logs and bug reports.
    const cause = messageOf(error).replace(/(?<=must be quoted): .*/s, "");
    throw new ColibriError("INVALID_CONFIG", `${file}${line ? `:${line}` : ""}: ${cause}`);
  }
  const parsed = Config.safeParse(document);
  if (!parsed.success) throw new ColibriError("INVALID_CONFIG", `${file}: ${describeIssues(parsed.error)}`);
  return parsed.data;
}

/** `Bun.TOML.parse` gives no position, and the same parser behind the transpiler does. */
function lineOfFault(text: string): number | undefined {
  try {
    new Bun.Transpiler().transformSync(text, "toml" as Bun.JavaScriptLoader);
    return undefined;
  } catch (error) {
    return (error as BuildMessage).position?.line;
  }
}
