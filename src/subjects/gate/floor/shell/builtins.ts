import { posix } from "node:path";
import { derivedFrom, isOpen, linesOf, UNKNOWN } from "../text.ts";
import type { Call } from "./call.ts";
import { byName, Options } from "./options.ts";
import { BETWEEN, lookUp } from "./parameters.ts";
import { followSetting } from "./settings.ts";
import { assign, type ShellState } from "./state.ts";

/** A command that changes the shell itself. It gives the states that the shell may be in afterwards. */
type Builtin = (call: Call) => ShellState[];

const operandsOf = (call: Call, valued = ""): string[] => new Options(call.args, valued.split(" ")).operands;

function enter({ shell, state, streams }: Call, directory: string): ShellState[] {
  const { places } = shell.effects;
  const searched = state.variables.has("CDPATH") && !/^[./]/.test(directory);
  const whole = directory.startsWith("/") ? directory : `${state.cwd}/${directory}`;
  const physical = searched ? undefined : places.resolve(whole);
  // The shell takes `..` before links unless it is told otherwise, so both are followed.
  const logical = physical && posix.resolve(whole);
  const ends =
    logical && (logical === physical || places.resolve(logical) === physical)
      ? [logical]
      : [logical ?? UNKNOWN, physical ?? UNKNOWN];
  const variables = new Map(state.variables).set("OLDPWD", state.cwd);
  variables.delete("PWD");
  const arrived = ends.map((cwd) => ({ ...state, variables, cwd }));
  // A failure matters where it would leave the shell outside.
  const sure =
    streams.tested || places.isInside(state.cwd) || physical === places.workspace || physical === places.temp;
  return sure ? arrived : [...arrived, state];
}

const declare: Builtin = (call) => {
  const { name: builtin, args, state, shell } = call;
  const flags = args.filter((arg) => arg.startsWith("-")).join("");
  let next = state;
  for (const arg of args) {
    const [, name, value] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(arg) ?? [];
    if (name === undefined) continue;
    shell.spend(next.variables.size * 10);
    const local = builtin !== "export" && builtin !== "readonly";
    if (local && !next.shadowed.has(name))
      next = { ...next, shadowed: new Map(next.shadowed).set(name, lookUp(next, name)) };
    const given = value ?? (builtin === "local" ? "" : lookUp(next, name));
    const exports = builtin === "export" || flags.includes("x");
    if (exports) followSetting(call, name, given);
    next = assign(next, name, /[nlu]/.test(flags) ? UNKNOWN : given, exports);
    // Through a reference, the variable that it names can change unseen.
    if (flags.includes("n") && value) next = assign(next, value, UNKNOWN);
  }
  return [next];
};

const setAll = (state: ShellState, names: string[], value: string): ShellState => ({
  ...state,
  variables: new Map([...state.variables, ...names.map((name): [string, string] => [name, value])]),
});

export const BUILTINS: Map<string, Builtin> = byName<Builtin>({
  cd(call) {
    const [directory = lookUp(call.state, "HOME")] = operandsOf(call);
    return enter(call, directory === "-" ? lookUp(call.state, "OLDPWD") : directory);
  },
  pushd(call) {
    const [directory = UNKNOWN] = operandsOf(call);
    const stack = `${call.state.cwd}\n${lookUp(call.state, "DIRSTACK")}`;
    return enter(call, directory.startsWith("+") ? UNKNOWN : directory).map((state) =>
      assign(state, "DIRSTACK", stack),
    );
  },
  popd(call) {
    const [top = UNKNOWN, ...rest] = lookUp(call.state, "DIRSTACK").split("\n");
    return enter(call, isOpen(top) ? `/${UNKNOWN}` : top).map((state) => assign(state, "DIRSTACK", rest.join("\n")));
  },
  "export declare typeset local readonly": declare,
  unset: (call) => [setAll(call.state, operandsOf(call), "")],
  read(call) {
    const options = new Options(call.args, "-a -d -i -n -N -p -t -u".split(" "));
    const names = [...options.operands, ...options.values("-a")];
    const { input } = call.streams;
    const lines = linesOf(input);
    const whole = names.length <= 1 && lines.length > 0 && !options.has("-a -n -N -u");
    const values = whole ? lines.map((line) => line.trim()) : [derivedFrom(input)];
    call.shell.spend(values.length * (200 + call.state.variables.size * 10));
    return values.map((value) => setAll(call.state, names.length > 0 ? names : ["REPLY"], value));
  },
  "mapfile readarray": (call) => [
    setAll(call.state, operandsOf(call, "-d -n -O -s -u -C -c"), linesOf(call.streams.input || UNKNOWN).join(BETWEEN)),
  ],
  getopts: ({ state, args }) => [setAll(state, ["OPTARG", ...args.slice(1, 2)], UNKNOWN)],
  printf(call) {
    if (call.args[0] === "-v") return [setAll(call.state, call.args.slice(1, 2), derivedFrom(...call.args))];
    call.start();
    return [call.state];
  },
  set(call) {
    const { operands } = new Options(
      call.args.map((arg) => arg.replace(/^\+/, "-")),
      ["-o"],
      true,
    );
    if (operands.length === 0 && !call.args.includes("--")) return [call.state];
    return [{ ...call.state, parameters: [lookUp(call.state, "0"), ...operands] }];
  },
  shift: ({ state, args }) => [{ ...state, parameters: state.parameters.toSpliced(1, Number(args[0] ?? 1)) }],
  eval: ({ shell, args, state, streams }) => shell.run(args.join(" ").replace(/^-- /, ""), state, streams),
  "source ."(call) {
    const [file = "", ...args] = call.args;
    const { state, shell, streams } = call;
    const parameters = args.length > 0 ? [file, ...args] : state.parameters;
    const after = shell.run(call.code(file), { ...state, parameters }, streams);
    return after.map((each) => ({ ...each, parameters: state.parameters }));
  },
  trap(call) {
    const [text = "-", ...signals] = operandsOf(call);
    if (text === "-" || signals.length === 0) return [call.state];
    if (!signals.some((signal) => /^(exit|0)$/i.test(signal))) call.shell.run(text, call.state, call.streams);
    return [{ ...call.state, traps: [...new Set([...call.state.traps, text])] }];
  },
  hash(call) {
    if (call.args.includes("-p")) call.effect("unknown");
    return [call.state];
  },
  alias(call) {
    for (const arg of call.args) if (arg.includes("=")) call.script(`${arg.slice(arg.indexOf("=") + 1)} ${UNKNOWN}`);
    return [call.state];
  },
});
