import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { entryOf, type WrittenPlan } from "./written.ts";

/** One JSON object a line. Blank lines, comments and a comma that ends a line are passed over. */
export function readJsonLines(text: string): WrittenPlan {
  const tasks = text.split("\n").flatMap((line, index) => {
    if (/^\s*($|#|\/\/)/.test(line)) return [];
    const errors: ParseError[] = [];
    const value: unknown = parse(line.trim().replace(/,$/, ""), errors, { allowTrailingComma: true });
    for (const { error, offset } of errors)
      throw new Error(
        `line ${index + 1}: expected one JSON object (${printParseErrorCode(error)} at column ${offset + 1})`,
      );
    return [entryOf(`line ${index + 1}`, value)];
  });
  return { tasks, leftOut: [] };
}
