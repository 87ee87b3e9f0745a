import { type ParsedScript, type ProcessSubstitutionPart, parse } from "unbash";
import { clipEnd } from "../../../../ground/protocol/clip.ts";
import type { Effects, PathAccess } from "../effects.ts";
import type { Program } from "../programs/program.ts";
import { asPattern, derivedFrom, FETCHED, isPattern, LOCAL, matches, SECRET, UNKNOWN } from "../text.ts";
import { Call } from "./call.ts";
import { followSetting } from "./settings.ts";
import { assign, type FunctionBody, type ShellState, startState, union } from "./state.ts";
import { sequence, walk } from "./walk.ts";

type FindProgram = (name: string) => Program | undefined;

/** What a command reads, and where what it prints is gathered. */
export interface Streams {
  input: string;
  output: string[];
  /** `>(…)` commands, which read what this one prints. */
  readers?: ((text: string) => void)[];
  /** What follows depends on this command's success. */
  tested?: boolean;
}

/** The limits count work, never time, so a verdict is the same under any load. A unit is about one character. */
const MAX_WORK = 4_000_000;
const STEP = 200;
const PARSING = 4;
const MAX_DEPTH = 100;

/** Follows one call's shell text through every branch, running nothing. */
export class Shell {
  readonly effects: Effects;
  readonly disposable: boolean;
  readonly findProgram: FindProgram;
  /** Functions that have been defined and not yet called. */
  readonly uncalled = new Map<FunctionBody, ShellState>();
  /** The text of the files that this call has written so far. */
  private readonly files = new Map<string, string>();
  /** The workspace's files of secrets that have been read, each with the program that read it. */
  private readonly secrets = new Map<string, string>();
  /** Where this call has put downloaded text, as patterns. */
  private readonly downloads: string[] = [];
  private work = 0;
  private depth = 0;

  constructor(effects: Effects, disposable: boolean, findProgram: FindProgram) {
    this.findProgram = findProgram;
    this.effects = effects;
    this.disposable = disposable;
  }

  /** Throws when the command is past the limits. */
  analyse(command: string | string[], cwd: string, environment: Record<string, string>): void {
    const { home, temp } = this.effects.places;
    const streams: Streams = { input: "", output: [] };
    let state = startState(cwd, home, temp);
    for (const [name, value] of Object.entries(environment)) {
      this.spend(state.variables.size * 10);
      followSetting(new Call(this, ["env"], state, streams), name, value);
      state = assign(state, name, value, true);
    }
    if (typeof command === "string") this.finish(this.run(command, state, streams), streams);
    else new Call(this, command, state, streams).start();
    // Something that the analysis cannot see may call them.
    for (const [body, defined] of this.uncalled)
      walk(this, body, [{ ...defined, parameters: ["sh", UNKNOWN] }], streams);
    this.release(streams.output.join(""));
  }

  spend(work: number): void {
    this.work += work;
    if (this.work > MAX_WORK) throw new Error("it is too long to follow");
  }

  nested<Result>(inner: () => Result): Result {
    this.spend(STEP);
    if (++this.depth > MAX_DEPTH) throw new Error("it nests too deeply, or calls itself");
    const result = inner();
    this.depth--;
    return result;
  }

  /** Follows text in the given shell, as `eval` would. */
  run(text: string, state: ShellState, streams: Streams): ShellState[] {
    this.spend(text.length * PARSING);
    if (text.includes(FETCHED)) {
      this.effects.add("run_download", "a download or a decoder", "sh");
      return [state];
    }
    if (/^[\s\ufdd2\ufdd3]*$/.test(text)) {
      if (text.includes(LOCAL)) streams.output.push(derivedFrom(streams.input));
      return [state];
    }
    return this.script(parse(text), [state], streams, text);
  }

  /** Ends a shell. */
  finish(states: ShellState[], streams: Streams): void {
    for (const state of states) for (const trap of state.traps) this.run(trap, { ...state, traps: [] }, streams);
  }

  /** Follows a script in a subshell, and gives what it prints. */
  capture(script: ParsedScript | undefined, state: ShellState, input: string): string {
    const streams: Streams = { input, output: [] };
    this.finish(this.script(script, [{ ...state, traps: [] }], streams, UNKNOWN), streams);
    return streams.output.join("");
  }

  substituteProcess({ operator, script }: ProcessSubstitutionPart, state: ShellState, streams: Streams): string {
    const path = `/dev/fd/${63 + this.files.size}`;
    if (operator === "<") this.files.set(path, this.capture(script, state, streams.input));
    else if (streams.readers) streams.readers.push((text) => streams.output.push(this.capture(script, state, text)));
    else this.capture(script, state, UNKNOWN);
    return path;
  }

  /** Records the reading of a file, and gives its text as far as that is known. */
  read(access: PathAccess, name: string, cwd: string, program: string, input: string): string {
    if (/^(-|\/dev\/stdin|\/(dev|proc\/self)\/fd\/0)$/.test(name)) return input;
    const paths = this.effects.path(access, name, cwd, program);
    const texts = paths.map((path) => {
      if (!this.effects.holdsSecrets(path)) return this.written(path) ?? (path === "/dev/null" ? "" : LOCAL);
      this.secrets.set(path, program);
      return `${SECRET}\n${this.files.get(path) ?? ""}`;
    });
    const text = paths.length > 0 ? texts.join("") : derivedFrom(name);
    this.spend(text.length);
    return text;
  }

  /** The text that this call has put in a file, if it has. A download counts under any name that it may go by. */
  written(path: string): string | undefined {
    const text = this.files.get(path);
    if (text !== undefined) return text;
    const pattern = isPattern(path) ? asPattern(path) : undefined;
    const named = pattern === undefined ? [] : [...this.files];
    this.spend((this.downloads.length + named.length) * path.length);
    if (this.downloads.some((saved) => matches(saved, path))) return FETCHED;
    const texts = named.filter(([name]) => matches(pattern ?? "", name)).map(([, held]) => held);
    return texts.length > 0 ? texts.join("\n") : undefined;
  }

  store(paths: string[], text: string, appends = false): void {
    for (const path of paths) {
      if (path.startsWith("/dev/")) continue;
      if (text.includes(FETCHED)) this.downloads.push(asPattern(path));
      const before = this.files.get(path) ?? "";
      // The command that would overwrite a download may never run.
      this.files.set(path, appends || before.includes(FETCHED) ? before + text : text);
    }
  }

  /** This text reaches the model or the network. */
  release(text: string): void {
    if (text.includes(SECRET)) for (const [path, program] of this.secrets) this.effects.expose(path, program);
  }

  private script(
    script: ParsedScript | undefined,
    states: ShellState[],
    streams: Streams,
    source: string,
  ): ShellState[] {
    if (!script || script.errors?.length) {
      const why = script?.errors?.[0]?.message ?? "nested too deeply";
      this.effects.add("unknown", `${clipEnd(source, 80)} (${why})`, "sh", { place: "unresolved" });
    }
    return script ? union(this.nested(() => sequence(this, script.commands, states, streams))) : states;
  }
}
