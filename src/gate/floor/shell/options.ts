/** A table whose keys are lists of names, by each name. */
export function byName<Entry>(...tables: Record<string, Entry>[]): Map<string, Entry> {
  const rows = tables.flatMap((table) => Object.entries(table));
  return new Map(
    rows.flatMap(([names, entry]) =>
      names
        .trim()
        .split(/\s+/)
        .map((name) => [name, entry]),
    ),
  );
}

export interface Options {
  operands: string[];
  /** Where each operand stands among the arguments. */
  positions: number[];
  /** Each option in order, with its value if it has one. */
  given: [name: string, value?: string][];
  /** Whether any of these options, separated by spaces, is given. */
  has(names: string): boolean;
  values(names: string): string[];
}

/** GNU programs take any unambiguous start of a long option. */
const abbreviates = (given: string, name: string): boolean =>
  given === name || (given.length > 2 && given.startsWith("--") && name.startsWith(given));

/**
 * Reads arguments as getopt does: `-rf`, `-ofile`, `--out=file`, `--ou file`, `--`, and options after operands.
 * `valued` names the options that take a value. `inOrder` ends the options at the first operand, as a wrapper does.
 */
export function parseOptions(args: string[], valued: string[], inOrder = false): Options {
  const given: Options["given"] = [];
  const positions: number[] = [];
  let ended = false;
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? "";
    if (ended || !arg.startsWith("-") || arg === "-") {
      positions.push(index);
      ended ||= inOrder;
      continue;
    }
    const equals = arg.indexOf("=");
    const whole = equals < 0 ? arg : arg.slice(0, equals);
    if (arg === "--") ended = true;
    else if (arg.startsWith("--") || (whole.length > 2 && valued.includes(whole))) {
      const name = valued.includes(whole) ? whole : valued.find((known) => abbreviates(whole, known));
      if (equals >= 0) given.push([name ?? whole, arg.slice(equals + 1)]);
      else given.push(name === undefined ? [whole] : [name, args[++index]]);
    } else {
      for (let at = 1; at < arg.length; at++) {
        const name = `-${arg[at]}`;
        const takesValue = valued.includes(name);
        given.push(takesValue ? [name, arg.slice(at + 1) || args[++index]] : [name]);
        if (takesValue) break;
      }
    }
  }
  const named = (names: string): Options["given"] => {
    const wanted = names.split(" ");
    return given.filter(([name]) =>
      wanted.some((each) => (valued.includes(name) ? name === each : abbreviates(name, each))),
    );
  };
  return {
    operands: positions.map((index) => args[index] ?? ""),
    positions,
    given,
    has: (names) => named(names).length > 0,
    values: (names) => named(names).flatMap(([, value]) => value ?? []),
  };
}
