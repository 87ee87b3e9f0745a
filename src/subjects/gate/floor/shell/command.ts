import type { Assignment, Command } from "unbash";
import { byDefault, UNKNOWN } from "../text.ts";
import { BUILTINS } from "./builtins.ts";
import { Call } from "./call.ts";
import { BETWEEN, lookUp } from "./parameters.ts";
import { redirected } from "./redirects.ts";
import { followSetting } from "./settings.ts";
import type { Shell, Streams } from "./shell.ts";
import { assign, type FunctionBody, type ShellState } from "./state.ts";
import { walk } from "./walk.ts";
import { Words } from "./words.ts";

function assignedValue({ name, value, append, index }: Assignment, state: ShellState, words: Words): string {
  words.scan(index);
  const isArray = value.type === "ArrayValue";
  const text = isArray ? value.elements.flatMap((word) => words.fields(word)).join(BETWEEN) : words.text(value);
  if (index) return UNKNOWN;
  return append ? lookUp(state, name) + (isArray ? BETWEEN : "") + text : text;
}

/** Follows one simple command. */
export function runCommand(shell: Shell, node: Command, state: ShellState, outer: Streams): ShellState[] {
  shell.spend(state.variables.size * 10);
  const streams: Streams = { ...outer, readers: [] };
  const words = new Words(shell, state, streams);
  const argv = node.name ? words.fields(node.name).map(byDefault) : [];
  for (const word of node.args) {
    if (word.type === "Word") for (const field of words.fields(word)) argv.push(field);
    else argv.push(`${word.name}=${assignedValue(word, state, words)}`);
  }
  const assignments = node.prefix.filter((item) => item.type === "Assignment");
  let prepared = words.state;
  for (const assignment of assignments) {
    shell.spend(prepared.variables.size * 10);
    const own = new Words(shell, prepared, streams);
    const value = assignedValue(assignment, prepared, own);
    if (argv.length > 0 || /^(PS\d|PROMPT_COMMAND)$/.test(assignment.name) || prepared.exported.has(assignment.name)) {
      followSetting(new Call(shell, argv, prepared, { input: "", output: [] }), assignment.name, value);
    }
    prepared = assign(own.state, assignment.name, value, argv.length > 0);
  }

  const states = redirected(shell, node.redirects, state, streams, argv[0] ?? "sh", (inner) => {
    // `$(<file)` stands for the file's text.
    if (!node.name && assignments.length === 0) inner.output.push(node.redirects.length > 0 ? inner.input : "");
    return argv.length > 0 ? dispatch(shell, argv, prepared, inner) : [prepared];
  });
  for (const read of streams.readers ?? []) read(streams.input || UNKNOWN);
  if (argv.length === 0) return states;
  // Assignments before a command last only as long as it does.
  return states.map((after) =>
    after === prepared
      ? words.state
      : assignments.reduce((next, { name }) => assign(next, name, lookUp(state, name)), after),
  );
}

function dispatch(shell: Shell, argv: string[], state: ShellState, streams: Streams): ShellState[] {
  const call = new Call(shell, argv, state, streams);
  const name = argv[0] ?? "";
  const { args } = call;
  if ((name === "builtin" || name === "command") && BUILTINS.has(args[0] ?? "")) {
    return shell
      .nested(() => dispatch(shell, args, { ...state, functions: new Map() }, streams))
      .map((after) => ({ ...after, functions: state.functions }));
  }
  const body = state.functions.get(name);
  const builtin = BUILTINS.get(name);
  // A function may have been unset, so the builtin or program of its name counts too.
  if (!builtin && (!body || call.isKnown)) call.start();
  const called = body ? callFunction(shell, body, args, state, streams) : [];
  if (builtin) return [...called, ...builtin(call)];
  return body ? called : [state];
}

function callFunction(
  shell: Shell,
  body: FunctionBody,
  args: string[],
  state: ShellState,
  streams: Streams,
): ShellState[] {
  shell.uncalled.delete(body);
  const { parameters, shadowed } = state;
  const inside = { ...state, parameters: [parameters[0] ?? "", ...args], shadowed: new Map() };
  return walk(shell, body, [inside], streams).map((after) => ({
    ...after,
    variables: new Map([...after.variables, ...after.shadowed]),
    parameters,
    shadowed,
  }));
}
