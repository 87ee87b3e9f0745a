import type { EffectKind } from "../../../../ground/protocol/effect.ts";
import type { Details, PathAccess } from "../effects.ts";
import { OTHER, OWN_CODE } from "../programs/other.ts";
import type { ArgumentRole } from "../programs/program.ts";
import { takeScriptAtItsWord } from "../programs/signs.ts";
import { FETCHED, isExact, isOpen, LOCAL, lastName, SECRET, UNKNOWN } from "../text.ts";
import { apply } from "./apply.ts";
import { ROLES } from "./roles.ts";
import type { Shell, Streams } from "./shell.ts";
import { childOf, type ShellState } from "./state.ts";

/** One run of one program, and the means to say what it does. */
export class Call {
  readonly shell: Shell;
  readonly streams: Streams;
  /** The program's name, without its directory. */
  readonly name: string;
  readonly args: string[];
  /** Its name and arguments, as text. */
  readonly line: string;
  state: ShellState;
  /** The text of the files that it has read. */
  readonly texts: string[] = [];
  private readonly word: string;

  constructor(shell: Shell, argv: string[], state: ShellState, streams: Streams) {
    this.shell = shell;
    this.streams = streams;
    this.word = argv[0] ?? "";
    this.name = lastName(this.word);
    this.args = argv.slice(1);
    this.line = this.args.length > 0 ? `${this.name} ${this.args.join(" ")}` : this.name;
    this.state = state;
  }

  get isKnown(): boolean {
    return this.shell.findProgram(this.name) !== undefined;
  }

  /** Every process that it can see, and every server on its loopback, is the task's own. */
  get isSandboxed(): boolean {
    return this.shell.disposable && !this.shell.effects.places.scene.seesHost;
  }

  start(): void {
    const { shell, word, name } = this;
    shell.spend(this.line.length + this.args.length * 20);
    if (word === SECRET && this.args.length === 0) return;
    if (word.includes(FETCHED)) this.effect("run_download");
    else if ((!isExact(name) || /[*?]|\[./.test(name)) && !this.isLocal())
      this.effect("unknown", { place: "unresolved" });
    // Bash's parser has taken `time` for a keyword, and in `sh` it is a program with options.
    else if (/^-./.test(word)) this.run(["time", word, ...this.args]);
    else this.follow();
  }

  /** Whether every file that a pattern such as `tests/*.sh` may run is the workspace's own. */
  private isLocal(): boolean {
    const { places } = this.shell.effects;
    const reached = this.word.includes("/") ? places.reach(this.absolute(this.word), true) : undefined;
    return reached?.every((path) => places.isInside(path)) ?? false;
  }

  private follow(): void {
    const { shell, word, name } = this;
    this.effect("run");
    // A launcher, or a changed PATH, finds a script by its bare name.
    const file = /[/.]/.test(word) ? this.resolve(word) : undefined;
    const text = file && shell.written(file);
    if (text && (/^#!(?!.*\b(ba|da|z|k)?sh\b)/.test(text) || /\.(py|[cm]?[jt]s)$/.test(word))) this.use("code", text);
    else if (text) this.script(text, [word, ...this.args]);
    if (file) takeScriptAtItsWord(this, word);
    const isOwn = file !== undefined && shell.effects.places.isInside(file);
    const program = shell.findProgram(name) ?? shell.findProgram(lastName(file ?? name)) ?? (isOwn ? OWN_CODE : OTHER);
    shell.nested(() => apply(this, program, this.args));
  }

  /** The command as a whole has this effect. */
  effect(kind: EffectKind, more?: Details): void {
    this.shell.effects.add(kind, this.line, this.name, kind === "control" ? { place: "colibri" } : more);
  }

  resolve(path: string, followLast = true): string | undefined {
    return this.shell.effects.places.resolve(this.absolute(path), followLast);
  }

  absolute(path: string): string {
    return path.startsWith("/") ? path : `${this.state.cwd}/${path}`;
  }

  path(access: PathAccess, text: string): string[] {
    return this.shell.effects.path(access, text, this.state.cwd, this.name);
  }

  read(file: string, access: PathAccess = "read"): string {
    return this.shell.read(access, file, this.state.cwd, this.name, this.streams.input);
  }

  /** The text of a file that is about to be run. One that cannot be named is still a local file. */
  code(file: string): string {
    const text = this.read(file);
    return text === UNKNOWN && isOpen(file) ? LOCAL : text;
  }

  checkFetched(text: string): void {
    if (text.includes(FETCHED)) this.effect("run_download");
  }

  /** It starts another program. */
  run(argv: string[], state = this.state): void {
    if (argv.length > 0) new Call(this.shell, argv, state, this.streams).start();
  }

  /** It starts a shell on this text. */
  script(text: string, parameters = ["sh"], input = this.streams.input): void {
    const streams = { input, output: this.streams.output };
    this.shell.finish(this.shell.run(text, childOf(this.state, parameters), streams), streams);
  }

  /** It uses an argument in this role. */
  use(role: ArgumentRole, text: string): void {
    ROLES[role](this, text);
  }
}
