import type { AndOr, CompoundList, For, PipelineNode, Select, Statement } from "unbash";
import { isOpen, isPattern, NAME, UNKNOWN } from "../text.ts";
import { runCommand } from "./command.ts";
import { redirected } from "./redirects.ts";
import type { Shell, Streams } from "./shell.ts";
import { assign, type ShellState, sameState, union, widen } from "./state.ts";
import { Words } from "./words.ts";

type Node = PipelineNode | AndOr | CompoundList;

/** A loop over more words than this is followed once, with a word that could be any. */
const MAX_UNROLLED = 256;

export function sequence(
  shell: Shell,
  statements: readonly Statement[],
  from: ShellState[],
  streams: Streams,
): ShellState[] {
  let states = from;
  for (const { command, background } of statements) {
    states = background ? subshell(shell, command, states, streams) : walk(shell, command, states, streams);
  }
  return states;
}

/** Follows a node from each state that the shell may be in, and gives the states that it may be in afterwards. */
export function walk(shell: Shell, node: Node, states: ShellState[], streams: Streams): ShellState[] {
  return shell.nested(() => union(follow(shell, node, states, streams)));
}

function follow(shell: Shell, node: Node, states: ShellState[], streams: Streams): ShellState[] {
  const words = (state: ShellState): Words => new Words(shell, state, streams);
  const branch = (body: Node, from: ShellState[]): ShellState[] => {
    // What one branch prints must not seem to continue another's line.
    if (streams.output.at(-1)?.endsWith("\n") === false) streams.output.push(`${UNKNOWN}\n`);
    return walk(shell, body, from, streams);
  };
  switch (node.type) {
    case "Command":
      return states.flatMap((state) => runCommand(shell, node, state, streams));
    case "CompoundList":
      return sequence(shell, node.commands, states, { ...streams, tested: false });
    case "BraceGroup":
      return walk(shell, node.body, states, streams);
    case "Subshell":
    case "Coproc":
      return subshell(shell, node.body, states, streams);
    case "Redirected":
      return states.flatMap((state) =>
        redirected(shell, node.redirects, state, streams, "sh", (inner) => walk(shell, node.command, [state], inner)),
      );
    case "AndOr":
      return andOr(shell, node, states, streams);
    case "Pipeline": {
      let { input } = streams;
      let last = states;
      for (const command of node.commands) {
        const output: string[] = [];
        last = walk(shell, command, states, { input, output });
        input = output.join("");
        shell.spend(input.length);
        if (node.commands.length > 1)
          shell.finish(
            last.filter(({ traps }) => traps !== states[0]?.traps),
            streams,
          );
      }
      streams.output.push(input);
      // Some shells run the last command of a pipeline in the shell itself.
      return node.commands.length > 1 ? [...states, ...last] : last;
    }
    case "If": {
      let undecided = states;
      const taken = [node, ...node.elif].flatMap((arm) => {
        const before = undecided;
        const tested = walk(shell, arm.clause, before, streams);
        undecided = union([...before, ...tested]);
        return branch(arm.then, tested);
      });
      return [...taken, ...(node.else ? branch(node.else, undecided) : undecided)];
    }
    case "Case": {
      for (const state of states)
        for (const word of [node.word, ...node.items.flatMap(({ pattern }) => pattern)]) words(state).scan(word);
      let fallen: ShellState[] = [];
      const taken = node.items.flatMap(({ body, terminator }) => {
        const after = branch(body, union([...states, ...fallen]));
        fallen = terminator === ";;" ? [] : after;
        return after;
      });
      return [...states, ...taken];
    }
    case "While":
      return repeat(states, (from) => branch(node.body, walk(shell, node.clause, from, streams)));
    case "For":
    case "Select":
      return states.flatMap((state) => forEach(node, state, words(state), (from) => branch(node.body, from)));
    case "ArithmeticFor": {
      for (const state of states) for (const part of [node.initialize, node.test, node.update]) words(state).scan(part);
      const { initialize: first } = node;
      const counter =
        first?.type === "ArithmeticBinary" && first.left.type === "ArithmeticWord" ? first.left.value : "_";
      return repeat(
        states.map((state) => assign(state, counter, NAME)),
        (from) => branch(node.body, from),
      );
    }
    case "TestCommand":
    case "ArithmeticCommand":
      for (const state of states) words(state).scan(node);
      return states;
    case "Function":
      return states.map((state) => {
        shell.uncalled.set(node.body, state);
        return { ...state, functions: new Map(state.functions).set(node.name.value, node.body) };
      });
  }
}

function subshell(shell: Shell, node: Node, states: ShellState[], streams: Streams): ShellState[] {
  const inner = states.map((state) => ({ ...state, traps: [] }));
  shell.finish(walk(shell, node, inner, streams), streams);
  return states;
}

/** Goes round until nothing new turns up. Whatever is still changing after two rounds becomes unknown. */
function repeat(from: ShellState[], round: (states: ShellState[]) => ShellState[]): ShellState[] {
  let states = from;
  for (let count = 1; ; count++) {
    const fresh = round(states).filter((state) => !states.some((known) => sameState(state, known)));
    if (fresh.length === 0) return states;
    const next = count < 3 ? union([...states, ...fresh]) : [[...states, ...fresh].reduce(widen)];
    if (next.every((state) => states.some((known) => sameState(state, known)))) return states;
    states = next;
  }
}

function forEach(
  node: For | Select,
  state: ShellState,
  words: Words,
  round: (states: ShellState[]) => ShellState[],
): ShellState[] {
  const values = node.wordlist?.flatMap((word) => words.fields(word)) ?? state.parameters.slice(1);
  let states = [state];
  for (const value of values.length === 0 || values.length > MAX_UNROLLED ? [UNKNOWN] : values) {
    const once = (from: ShellState[]): ShellState[] =>
      round(union(from.map((each) => assign(each, node.name.value, value))));
    const stands = isOpen(value) || isPattern(value);
    states = stands ? repeat(states, once) : once(states);
  }
  return states;
}

function nameOf(node: Node | undefined): string | undefined {
  if (node?.type === "BraceGroup") return nameOf(node.body.commands.at(-1)?.command);
  return node?.type === "Command" ? (node.name?.value ?? "") : undefined;
}

/**
 * `mkdir x && cd x; …; cd ..` is ordinary, and would not be if `mkdir` were thought to fail. So the way on which `&&`
 * skips is followed only after a test, or where skipping leaves the shell outside or a variable at an older value.
 */
function andOr(shell: Shell, { commands, operators }: AndOr, from: ShellState[], streams: Streams): ShellState[] {
  let states = from;
  let failed: ShellState[] = [];
  const skipped: ShellState[] = [];
  for (const [index, command] of commands.entries()) {
    const inner = { ...streams, tested: index < operators.length };
    if (operators[index - 1] === "||") {
      if (streams.output.at(-1)?.endsWith("\n") === false) streams.output.push(`${UNKNOWN}\n`);
      const after = walk(shell, command, union([...failed, ...states]), inner);
      if (/^(exit|return|continue|break)$/.test(nameOf(command) ?? "")) failed = [];
      else states = union([...states, ...(/^(true|:|echo)$/.test(nameOf(command) ?? "") ? [] : after)]);
      continue;
    }
    failed = union(failed.concat(states));
    states = walk(shell, command, states, inner);
    if (operators[index] === "&&" && /^(\[|test|false|grep|which|command)$/.test(nameOf(command) ?? "["))
      skipped.push(...states);
  }
  const { places } = shell.effects;
  const matters = (before: ShellState): boolean =>
    (!places.isInside(before.cwd) && !states.some(({ cwd }) => cwd === places.workspace)) ||
    states.some((after) => changesVariable(before, after));
  return states.concat(skipped, failed.filter(matters));
}

function changesVariable(before: ShellState, after: ShellState): boolean {
  if (before.variables === after.variables) return false;
  for (const [name, value] of before.variables) {
    if (after.variables.get(name) !== value && name !== "OLDPWD" && name !== "DIRSTACK") return true;
  }
  return false;
}
