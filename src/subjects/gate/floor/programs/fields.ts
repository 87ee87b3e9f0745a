import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { asLines, isOpen, linesOf } from "../text.ts";

/** Edits each line of the input, if every result is known. So a list of paths stays one through `cut` or `awk`. */
function eachLine({ texts, streams }: Call, edit: (line: string) => string | undefined): string | undefined {
  const lines = texts.length > 0 ? [] : linesOf(streams.input).map(edit);
  return lines.length > 0 && lines.every((line) => line !== undefined) ? asLines(lines) : undefined;
}

function field(call: Call, separator: string | RegExp, number: number): string | undefined {
  return eachLine(call, (line) => {
    const fields = line.split(separator).slice(0, number);
    return fields.length < number || fields.some(isOpen) ? undefined : fields.at(-1);
  });
}

export function cut(call: Call, options: Options): string | undefined {
  if (options.has("--complement")) return undefined;
  const [number = ""] = options.values("-f --fields");
  if (/^\d+$/.test(number)) return field(call, options.values("-d --delimiter")[0] ?? "\t", Number(number));
  const from = /^(\d+)-$/.exec(options.values("-c")[0] ?? "")?.[1];
  if (from === undefined) return undefined;
  return eachLine(call, (line) => (/^[ -~]*$/.test(line.slice(0, +from - 1)) ? line.slice(+from - 1) : undefined));
}

export function awk(call: Call, options: Options): string | undefined {
  const number = /^\{ ?print \$([1-9]) ?;? ?\}$/.exec(options.operands[0] ?? "")?.[1];
  return number === undefined ? undefined : field(call, options.values("-F")[0] ?? /\s+/, Number(number));
}

/** Lines that are joined by spaces or nulls are still the same words. */
export function tr({ args, streams }: Call): string | undefined {
  return /^\\n ( |\\0)$/.test(args.join(" ")) ? streams.input : undefined;
}
