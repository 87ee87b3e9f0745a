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

/** A command's arguments, told apart. */
export class Options {
  readonly operands: string[] = [];
  /** Where each operand stands among the arguments. */
  readonly positions: number[] = [];
  /** Each option in order, with its value if it has one. */
  readonly given: [name: string, value?: string][] = [];
  private readonly valued: readonly string[];

  /**
   * Reads arguments as getopt does: `-rf`, `-ofile`, `--out=file`, `--ou file`, `--`, and options after operands.
   * `valued` names the options that take a value. `inOrder` ends the options at the first operand, as a wrapper does.
   */
  constructor(args: string[], valued: readonly string[], inOrder = false) {
    this.valued = valued;
    const { given } = this;
    let ended = false;
    for (let index = 0; index < args.length; index++) {
      const arg = args[index] ?? "";
      if (ended || !arg.startsWith("-") || arg === "-") {
        this.positions.push(index);
        this.operands.push(arg);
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
  }

  /** Whether any of these options, separated by spaces, is given. */
  has(names: string): boolean {
    return this.given.some(([name]) => this.isAmong(name, names));
  }

  values(names: string): string[] {
    return this.given.flatMap(([name, value]) => (value !== undefined && this.isAmong(name, names) ? value : []));
  }

  private isAmong(name: string, names: string): boolean {
    if (!names.includes(name)) return false;
    return names.split(" ").some((each) => (this.valued.includes(name) ? name === each : abbreviates(name, each)));
  }
}

/** GNU programs take any unambiguous start of a long option. */
const abbreviates = (given: string, name: string): boolean =>
  given === name || (given.length > 2 && given.startsWith("--") && name.startsWith(given));
