// What `verify` names, directly or through package scripts, make targets and the shell scripts that it runs.
import { basename } from "node:path";
import type { Trees, Version } from "../trees.ts";
import { isMakefile, makeRules, parseJson } from "./manifests.ts";

const INTERPRETER =
  /^(\.|source|(ba|da|z|k)?sh|node|bun|deno|tsx|ts-node|python[\d.]*|ruby|perl|php|lua|Rscript|tclsh|bats|java|go)$/;
/** Words that only lead up to the program. */
const LEADS_IN = /^(\w+=.*|-.*|\d+[sm]?|[!{]|if|then|else|do|while|exec|env|time|timeout|nice|npx|uv|poetry|run|@)$/;
const TAKES_SETTINGS = /^(-c|--(config|config-file|rcfile|require|import|preload|settings))$/;
const SOUNDS_LIKE_CHECK = /(^|[^a-z]|self)(test|check|verif|validat|lint|spec|smoke|assert|ci\b)/i;
const SHELL_TEST = /(?<=^|[;&|(!] ?)test /gm;
const MOST_SCRIPTS = 50;

export interface Named {
  /** Whether the check runs the package script or make target of this name. */
  runs(name: string): boolean;
  /** Whether the check itself is this file: a script that it runs, or settings that it gives to a program. */
  isCheck(path: string): boolean;
  /** Whether the path is written anywhere in the check. */
  mentions(path: string): boolean;
}

const wordsOf = (text: string): string[] =>
  text.split(/[\s;&|()<>"'`]+|(?<=^--?[\w-]+|\s--?[\w-]+)=/).flatMap((word) => word.replace(/^(@?\.\/)+|^@/, "") || []);

/** A program whose output is piped or captured is what the check looks at, and not the check. */
function programsIn(script: string): string[] {
  const commands = script.replace(/\$\([^()]*\)|`[^`]*`/g, "").split(/&&|\|\||[;\n()]/);
  return commands.flatMap((command) => {
    const stages = command.split("|");
    return stages.flatMap((stage, index) => {
      const words = wordsOf(stage);
      const settings = words.filter((_, at) => TAKES_SETTINGS.test(words[at - 1] ?? ""));
      const [first = "", second = ""] = words.filter((word) => !LEADS_IN.test(word));
      const program = INTERPRETER.test(basename(first)) ? second : first;
      const decides = index === stages.length - 1 && !/(^|[^2&])>(?! *\/dev\/null|&)/.test(stage);
      return decides || SOUNDS_LIKE_CHECK.test(program) ? [program, ...settings] : settings;
    });
  });
}

/** A script may have changed directory, so a word stands for any path that ends in it. */
const endings = (path: string): string[] => path.split("/").map((_, index, parts) => parts.slice(index).join("/"));

/** `below` says that the command does not start at the top of the repository. */
export async function namedBy(
  command: string,
  below: boolean,
  trees: Trees,
  commits: Map<string, Version>[],
): Promise<Named> {
  const files = commits.flatMap((commit) => [...commit]);
  const manifests = files.filter(([path]) => basename(path) === "package.json" || isMakefile(path));
  await trees.read(manifests.map(([, version]) => version));
  const scripts = manifests.flatMap(([path, { text = "" }]): [name: string, script: string, make: boolean][] =>
    isMakefile(path)
      ? makeRules(text).map(({ key, start, end }) => [key, text.slice(start + key.length + 1, end), true])
      : Object.entries(parseJson(text).scripts ?? {}).map(([name, script]) => [name, String(script), false]),
  );

  const [words, called, programs, read] = [new Set<string>(), new Set<string>(), new Set<string>(), new Set<string>()];
  const runs = (name: string): boolean => called.has(name) || called.has(name.replace(/:.*/, ":*"));
  const queue = [{ script: command, direct: true }];
  const moves = below || /\bcd\b|--prefix|--cwd| -C /.test(command);
  const isAmong = (names: Set<string>, path: string): boolean =>
    endings(path).some((ending) => names.has(ending) && (ending === path || moves || SOUNDS_LIKE_CHECK.test(path)));
  for (const { script, direct } of queue) {
    for (const word of wordsOf(script.replace(SHELL_TEST, ""))) {
      words.add(word);
      // A make target's prerequisites mostly build the code.
      if (direct || SOUNDS_LIKE_CHECK.test(word)) called.add(word);
    }
    if (/\bnpm t\b/.test(script)) called.add("test");
    for (const program of programsIn(script)) {
      if (script === command || SOUNDS_LIKE_CHECK.test(program)) programs.add(program);
    }
    const enqueue = (text: string, isDirect: boolean): void => {
      if (!read.has(text) && read.size < MOST_SCRIPTS) queue.push({ script: text, direct: isDirect });
      read.add(text);
    };
    for (const [name, text, make] of scripts) {
      if (runs(name) || (!make && runs(name.replace(/^(pre|post)/, "")))) enqueue(text, !make);
    }
    const run = files.filter(([path]) => isAmong(programs, path));
    await trees.read(run.map(([, version]) => version));
    for (const [path, { text = "" }] of run) {
      if (/\.(ba)?sh$/.test(path) || /^#!.*sh\b/.test(text)) enqueue(text, true);
    }
  }
  return { runs, isCheck: (path) => isAmong(programs, path), mentions: (path) => isAmong(words, path) };
}
