import { statSync } from "node:fs";
import type { Command, Option } from "commander";
import { parseDuration } from "../../ground/config/duration.ts";
import { parseCount } from "../../ground/config/numbers.ts";
import { shellLine, shellWord } from "../../ground/host/shell-quoting.ts";

/** By what Colibri calls a thing, the words that people bring from other tools. */
type Synonyms = Record<string, string>;

const COMMANDS: Synonyms = {
  "intake-task": "add new create run submit queue task do",
  "list-tasks": "list ls ps tasks search",
  land: "merge apply",
  reply: "comment message send answer",
  cancel: "kill abort stop",
  reject: "rm remove delete discard",
  show: "get info inspect view status",
  logs: "log tail",
  tui: "top watch dashboard",
  web: "ui open",
  cost: "usage spend",
};

const OPTIONS: Synonyms = {
  verify: "check test",
  budget: "budget-usd max-cost cost usd",
  agent: "model harness",
  target: "branch into",
  into: "branch target",
  base: "from branch",
  title: "name task",
  description: "prompt body message",
  file: "plan list csv",
  repo: "dir cwd path repository",
  ready: "all",
  "max-attempts": "retries tries",
  "depends-on": "after needs",
  since: "days after",
  days: "since",
  reason: "message why",
};

const CHOICES: Synonyms = { started: "running active working", queued: "pending", done: "finished completed" };

const meaning = (synonyms: Synonyms, word: string): string[] =>
  Object.keys(synonyms).filter((name) => synonyms[name]?.split(" ").includes(word));
const optionOf = (command: Command, name: string): Option | undefined =>
  command.options.find(({ long }) => long === `--${name}`);

function asChoice({ options }: Command, word: string): string | undefined {
  const words = [word, ...meaning(CHOICES, word)];
  const fits = options.flatMap(({ long, argChoices = [] }) =>
    words.flatMap((one) => (argChoices.includes(one) ? `${long} ${one}` : [])),
  );
  return fits[0];
}

function asFlag(command: Command, word: string): string | undefined {
  return (
    [word, ...meaning(OPTIONS, word)].flatMap((name) => optionOf(command, name)?.long ?? []).join(" or ") || undefined
  );
}

/** The option that would take words which were given on their own. `areIds` is set where they were looked up as ids. */
function asValue(command: Command, words: string[], areIds: boolean): string | undefined {
  const text = words.join(" ");
  const entry = text.length < 256 ? statSync(text, { throwIfNoEntry: false }) : undefined;
  const isTime = parseDuration(text) !== undefined || /day\b|night|\d[:-]\d/.test(text);
  const names = [
    entry?.isFile() && "file",
    entry?.isDirectory() && "repo",
    isTime && "since",
    ...(areIds ? [] : ["title", "search"]),
  ];
  const option = names.map((name) => name && optionOf(command, name)).find(Boolean);
  if (!option) return undefined;
  return option.isBoolean() ? option.long : `${option.long} ${shellWord(text)}`;
}

function forWords(command: Command, words: string[], areIds: boolean): string | undefined {
  const [word = ""] = words;
  const [other] = meaning(COMMANDS, command.name());
  if (other && !areIds) return `colibri ${other} ${shellLine(words)}`;
  const id = /^(?:#|colibri\/)(\w+)/.exec(word)?.[1];
  const isFlag = [word, ...meaning(OPTIONS, word)].some((name) => optionOf(command, name)?.isBoolean());
  return id ?? asChoice(command, word) ?? (isFlag ? asFlag(command, word) : asValue(command, words, areIds));
}

function forValue(command: Command, args: string[]): string | undefined {
  const budget = args[args.indexOf("--budget") + 1] ?? "";
  if (/[kM]$/i.test(budget) && parseCount(budget) && optionOf(command, "budget-tokens"))
    return `--budget-tokens ${budget}`;
  return args.flatMap((word) => (meaning(CHOICES, word).length > 0 && asChoice(command, word)) || [])[0];
}

/** What would have taken the thing that was typed, where that can be told. `code` is Commander's, or an error's. */
export function adviceFor(program: Command, args: string[], code: string): string | undefined {
  let command = program;
  for (let next: Command | undefined = program; next; ) {
    command = next;
    next = command.commands.find((one) => one.name() === command.args[0]);
  }
  const words = command.args;
  switch (code) {
    case "commander.unknownCommand":
      return command === program ? meaning(COMMANDS, words[0] ?? "").map((name) => `colibri ${name}`)[0] : undefined;
    case "commander.unknownOption":
      return asFlag(command, words.find((word) => word.startsWith("-"))?.replace(/^-+|=.*/gs, "") ?? "");
    case "commander.invalidArgument":
      return forValue(command, args);
    case "commander.excessArguments":
      return forWords(command, words.slice(command.registeredArguments.length), false);
    case "INVALID_PARAMS": {
      const isUntitled = optionOf(command, "title") && !command.opts().title && !command.opts().file;
      const stray = words.slice(command.registeredArguments.filter(({ required }) => required).length);
      return isUntitled && stray.length > 0 && !args.includes("--") ? asValue(command, stray, false) : undefined;
    }
    case "NOT_FOUND":
      return words.length > 0 ? forWords(command, words, true) : undefined;
    default:
      return undefined;
  }
}
