import type { CompoundCommand, CompoundList, Redirected } from "unbash";
import { OWN } from "../places.ts";
import { derivedFrom, UNKNOWN } from "../text.ts";

export type FunctionBody = CompoundCommand | Redirected | CompoundList;

/** One way that a shell may stand at some point of a script. It is never changed in place. */
export interface ShellState {
  cwd: string;
  /** A variable that is not here could be anything. */
  variables: ReadonlyMap<string, string>;
  exported: ReadonlySet<string>;
  /** What the running function's local variables held before. */
  shadowed: ReadonlyMap<string, string>;
  functions: ReadonlyMap<string, FunctionBody>;
  /** `$0`, `$1` and so on. */
  parameters: readonly string[];
  /** Text to run when this shell ends. */
  traps: readonly string[];
}

/** Beyond this many, states are merged, and what they disagree on becomes unknown. */
const MAX_STATES = 16;

export function assign(state: ShellState, name: string, value: string, exports = false): ShellState {
  const exported = exports ? new Set(state.exported).add(name) : state.exported;
  return { ...state, variables: new Map(state.variables).set(name, value), exported };
}

let usual: ShellState | undefined;

/** How a call's shell starts. Most start alike but for their directory. */
export function startState(cwd: string, home: string, temp: string): ShellState {
  if (usual?.variables.get("HOME") !== home || usual.variables.get("TMPDIR") !== temp) {
    const variables = new Map([
      ["HOME", home],
      ["TMPDIR", temp],
      ["SHELL", "/bin/sh"],
      ["XDG_CONFIG_HOME", `${home}/.config`],
      ["XDG_STATE_HOME", `${home}/.local/state`],
      ["COLIBRI_HOME", OWN],
      ["COLIBRI_DAEMON_SOCKET", `${OWN}/colibri.sock`],
    ]);
    const exported = new Set(variables.keys());
    usual = { cwd, variables, exported, shadowed: new Map(), functions: new Map(), parameters: ["sh"], traps: [] };
  }
  return { ...usual, cwd };
}

/** How a new shell starts out from this one. */
export function childOf(state: ShellState, parameters: string[]): ShellState {
  const variables = new Map([...state.variables].filter(([name]) => state.exported.has(name)));
  return { ...state, variables, shadowed: new Map(), parameters, traps: [] };
}

const sameEntries = <Value>(a: ReadonlyMap<string, Value>, b: ReadonlyMap<string, Value>): boolean =>
  a === b || (a.size === b.size && [...a].every(([name, value]) => b.get(name) === value));

const sameList = (a: readonly string[], b: readonly string[]): boolean =>
  a === b || (a.length === b.length && a.every((item, index) => item === b[index]));

export const sameState = (a: ShellState, b: ShellState): boolean =>
  a.cwd === b.cwd &&
  a.exported.size === b.exported.size &&
  sameEntries(a.variables, b.variables) &&
  sameEntries(a.functions, b.functions) &&
  sameList(a.parameters, b.parameters) &&
  sameList(a.traps, b.traps);

/** One state that covers both. */
export function widen(a: ShellState, b: ShellState): ShellState {
  const either = (x = UNKNOWN, y = UNKNOWN): string => (x === y ? x : derivedFrom(x, y));
  const names = new Set([...a.variables.keys(), ...b.variables.keys()]);
  const longer = a.parameters.length > b.parameters.length ? a : b;
  return {
    cwd: either(a.cwd, b.cwd),
    variables: new Map([...names].map((name) => [name, either(a.variables.get(name), b.variables.get(name))])),
    exported: new Set([...a.exported].filter((name) => b.exported.has(name))),
    shadowed: new Map([...a.shadowed, ...b.shadowed]),
    functions: new Map([...a.functions, ...b.functions]),
    parameters: longer.parameters.map((_, index) => either(a.parameters[index], b.parameters[index])),
    traps: [...new Set([...a.traps, ...b.traps])],
  };
}

export function union(states: ShellState[]): ShellState[] {
  if (states.length < 2) return states;
  const distinct: ShellState[] = [];
  for (const state of states) {
    if (distinct.some((other) => sameState(state, other))) continue;
    if (distinct.push(state) > MAX_STATES) return [states.reduce(widen)];
  }
  return distinct;
}
