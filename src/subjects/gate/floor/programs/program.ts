import type { EffectKind } from "../../../../ground/protocol/effect.ts";
import type { PathAccess } from "../effects.ts";
import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";

/** What a program takes one of its arguments for. */
export type ArgumentRole =
  | PathAccess
  | "data"
  /** A file that it reads and then writes. */
  | "edit"
  /** The directory that it works in. */
  | "chdir"
  /** Shell text that it runs. */
  | "script"
  /** Text in its own language that it runs. */
  | "code"
  /** The same, in a language whose syntax the analysis does not know. */
  | "foreign"
  /** A URL or a host that it reaches. */
  | "url"
  /** A file, or with `@` before it a value, that it sends away. */
  | "send"
  | "form"
  /** Not known. It counts only if it looks like a path, and leads to secrets or to Colibri's own files. */
  | "mention";

export type Printed =
  /** Lines of the files that it reads, or else of its input. */
  | "lines"
  /** Paths beneath its operands. */
  | "paths"
  /** Lines of the files beneath its operands, each after its path and a colon. */
  | "matches"
  /** One short word, such as a number. */
  | "name"
  | "fetched"
  /** Shell text that sets up a local toolchain. */
  | "setup"
  | "nothing"
  | "unknown";

/** What one program does. Wherever a key is a list, its names are separated by spaces. */
export interface Program {
  /** The options that take a value. */
  options?: Record<string, ArgumentRole>;
  /** By position; the last goes for all the rest. */
  operands?: ArgumentRole[];
  /** What it acts on when the last of `operands` is not given. */
  implied?: string;
  /** What differs when one of these options is given. */
  when?: Record<string, Program>;
  /** Subcommands, which inherit `options`. The rest of this entry applies when none is named. */
  verbs?: Record<string, Program>;
  effect?: EffectKind;
  /** It runs the command that follows this many operands. */
  wraps?: number;
  /** Its options end at its first operand. */
  inOrder?: boolean;
  /** "unknown" by default. */
  prints?: Printed;
  /** Puts unusual syntax into the usual form. */
  rewrite?(args: string[]): string[];
  /** What no table can say. It may give what the program prints. */
  also?: ((call: Call, options: Options) => string | undefined) | ((call: Call, options: Options) => void);
}

export type Programs = Record<string, Program>;

export const HOST_CHANGE: Program = { effect: "change_host" };
/** It removes what a tool has downloaded into the home directory. A task's home is its own. */
export const CLEARS_HOME: Program = {
  also: (call) => (call.shell.disposable ? undefined : call.effect("change_host")),
};
export const PUBLISHING: Program = { effect: "publish" };

/** A program that acts as `usual` does, except in these subcommands, which change nothing. */
export const exceptLooking = (usual: Program, verbs: string, more?: Program): Program => ({
  ...usual,
  ...more,
  verbs: { [`help version ${verbs}`]: {}, ...more?.verbs },
});

/** A program that runs the command after its own options, which take `values`, and `wraps` operands. */
export const wrapper = (values = "", wraps = 0, more?: Program): Program => ({
  wraps,
  operands: ["data"],
  ...more,
  options: { [values]: "data", ...more?.options },
});
