import type { ParameterExpansionPart, Word } from "unbash";
import { derivedFrom, isExact, isOpen, isPattern, matches, NAME, OR_ELSE, replaced, UNKNOWN } from "../text.ts";
import type { ShellState } from "./state.ts";

/** Stands between the words of an array, of `$@`, or of an unquoted expansion. */
export const BETWEEN = "\ufde0";

const NUMBERS = new Set(["$", "?", "!", "#", "RANDOM", "SRANDOM", "SECONDS", "LINENO", "PPID", "BASHPID", "UID"]);
const MAX_EDITED = 256;

export function lookUp(state: ShellState, name: string): string {
  if (name === "@" || name === "*") return state.parameters.slice(1).join(BETWEEN);
  if (/^\d+$/.test(name)) return state.parameters[Number(name)] ?? "";
  if (name === "BASH_SOURCE") return state.parameters[0] ?? UNKNOWN;
  const known = state.variables.get(name);
  if (known !== undefined) return known;
  if (name === "PWD") return state.cwd;
  if (name === "IFS") return " \t\n";
  return NUMBERS.has(name) || name === "USER" || name === "HOSTNAME" ? NAME : UNKNOWN;
}

function trimmed(value: string, operator: string, pattern: string): string {
  if (operator === "##" && pattern === "*/" && isOpen(value)) return NAME;
  if (isOpen(value) || !isExact(pattern) || pattern.includes("[")) return derivedFrom(value);
  for (let step = 0; step <= value.length; step++) {
    const length = operator.length === 2 ? value.length - step : step;
    const cut = operator.startsWith("#") ? length : value.length - length;
    const [head, tail] = [value.slice(0, cut), value.slice(cut)];
    if (operator.startsWith("#") ? matches(pattern, head) : matches(pattern, tail)) {
      return operator.startsWith("#") ? tail : head;
    }
  }
  return value;
}

/** The value of `${…}`. `render` expands an operand, and is called for each, since one may run commands. */
export function expandParameter(
  part: ParameterExpansionPart,
  state: ShellState,
  render: (word: Word) => string,
): string {
  const { prefix, operation, index } = part;
  const operands = Object.values({ ...operation, index }).filter((field): field is Word => typeof field === "object");
  const [first = "", second = ""] = operands.map(render);
  if (prefix) return prefix === "#" ? NAME : UNKNOWN;
  const whole = lookUp(state, part.parameter);
  const value = index && /^\d+$/.test(index.value) ? (whole.split(BETWEEN)[Number(index.value)] ?? "") : whole;
  if (!operation) return value;
  if (operation.type === "Default") {
    if (operation.operator.endsWith("?")) return value;
    const unset = value === UNKNOWN && !state.variables.has(part.parameter) && /^[A-Za-z_]/.test(part.parameter);
    if (unset && first !== "" && !operation.operator.endsWith("+")) return UNKNOWN + OR_ELSE + first;
    if (isOpen(value)) return derivedFrom(value, first);
    if (operation.operator.endsWith("+")) return value === "" ? "" : first;
    return value === "" ? first : value;
  }
  if (value.length > MAX_EDITED || first.length > MAX_EDITED) return derivedFrom(value);
  if (operation.type === "Remove") return trimmed(value, operation.operator, first);
  if (operation.type === "Replace" && !isPattern(first) && isExact(first) && first !== "") {
    if (operation.operator === "/") return value.replace(first, () => second);
    if (operation.operator === "//") return replaced(value, first, second);
  }
  return derivedFrom(value, second);
}
