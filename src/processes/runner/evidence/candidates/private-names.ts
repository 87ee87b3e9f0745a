// A test that reaches for a helper, an option or a message which its author made up fails on any other solution, however
// right that is. These are found here, so that such a failure is held against no one.
import { basename } from "node:path";
import type { Sorted, SortedChange } from "../files/sorting.ts";
import { skeletonOf, withoutComments } from "../files/syntax.ts";
import type { Trees } from "../trees.ts";

/** A name that more of the base's files hold than this is surely not new. */
const MOST_READ = 30;
const MOST_ASKED = 100;

const DECLARED =
  /\b(?:def|fn|fun|func(?: \([^()]*\))?|function\*?|class|type|struct|enum|trait|interface|const|static|let|var|val|mod) +(\w+)|\.(\w+) *=(?!=)|^[ \t]*(\w+) *[:=](?!=)|(\w+) *\([^()\n]*\) *(?::[^{\n]*)?\{|^\t(\w+) +[\w*[]|[(,] *(\w+)=(?!=)/gm;
const LOCAL = /\b(?:def|fn|func|function|class|const|let|var|val|for|as) +(\w+)|^[ \t]*(\w+) *:?=(?!=)/gm;
const REACHED = /(?:\.|::)(\w+)/g;
const READ_AS_OPTION = /\.(\w+)\b(?! *\()/g;
const GIVEN_AS_OPTION = /\b(\w+) *:/g;
const IMPORT = /\b(import|require|use)\b/;
const RAISES = /error|exception|throw|raise|panic|fatal|warn|\bErr\b/i;
const LITERAL = /(["'`])((?:(?!\1)[^\\\n]|\\.)+)\1/g;

export interface Invention {
  text: string;
  kind: "name" | "file" | "message";
}

const wordsIn = (text: string): Set<string> => new Set(text.match(/\w+/g));

const captured = (text: string, pattern: RegExp): Set<string> =>
  new Set([...text.matchAll(pattern)].flatMap((groups) => groups.slice(1).filter(Boolean)));

type Reading = (path: string, text: string) => string;

/** The lines of a file that its other version does not have anywhere. */
function addedTo(read: Reading, path: string, before = "", after = ""): string {
  const old = new Set(read(path, before).split("\n"));
  return read(path, after)
    .split("\n")
    .filter((line) => !old.has(line))
    .join("\n");
}

const holdsCode = ({ purpose }: SortedChange): boolean => purpose === "code";

const newCode = ({ changes }: Sorted, read: Reading): string =>
  changes
    .filter(holdsCode)
    .map(({ path, before, withOldChecks }) => addedTo(read, path, before?.text, withOldChecks?.text))
    .join("\n");

const newTests = ({ changes }: Sorted, read: Reading): string =>
  changes
    .filter(({ alters }) => alters === "test")
    .map(({ path, withOldChecks, after }) => addedTo(read, path, withOldChecks?.text, after?.text))
    .join("\n");

function namesUsed(author: Sorted): string[] {
  const [code, tests] = [newCode(author, skeletonOf), newTests(author, skeletonOf)];
  const imported = wordsIn(tests.replace(/^.*$/gm, (line) => (IMPORT.test(line) ? line : "")));
  const used = wordsIn(tests).difference(captured(tests, LOCAL)).union(captured(tests, REACHED)).union(imported);
  const options = captured(code, READ_AS_OPTION).intersection(captured(tests, GIVEN_AS_OPTION));
  return [...captured(code, DECLARED).intersection(used).union(options)];
}

function filesUsed(author: Sorted): string[] {
  const imports = newTests(author, withoutComments)
    .split("\n")
    .filter((line) => IMPORT.test(line) || /\bfrom\b/.test(line));
  return author.changes
    .filter((change) => holdsCode(change) && !change.before)
    .map(({ path }) => basename(path).replace(/\..*/, ""))
    .filter((stem) => stem && imports.some((line) => mentions(line, stem)));
}

/** Runs of three words, from errors that the code raises, which the tests expect. */
function messagesUsed(author: Sorted): string[] {
  const tests = newTests(author, withoutComments);
  const lines = newCode(author, withoutComments).split("\n");
  const raising = lines.filter((line, at) => RAISES.test(line) || RAISES.test(lines[at - 1] ?? ""));
  const phrases = [...raising.join("\n").matchAll(LITERAL)].flatMap(([, , text = ""]) =>
    (text.match(/[a-z]+(?: [a-z]+)+/gi) ?? []).flatMap((phrase) => {
      const words = phrase.split(" ");
      return words.slice(0, Math.max(1, words.length - 2)).map((_, at) => words.slice(at, at + 3).join(" "));
    }),
  );
  return [...new Set(phrases)].filter((phrase) => mentions(tests, phrase));
}

/** Whether the text holds these words, whole. */
export const mentions = (text: string, words: string): boolean =>
  new RegExp(`(?<!\\w)${RegExp.escape(words)}(?!\\w)`).test(text);

async function isInBase(trees: Trees, base: string, author: Sorted, { text, kind }: Invention): Promise<boolean> {
  if (kind === "file") return false;
  const paths = (await trees.holding(base, [text])).filter((path) => author.purposeOf(path) !== "prose");
  if (paths.length > MOST_READ) return true;
  await trees.read(paths.map((path) => author.baseFiles.get(path)));
  const read = kind === "name" ? skeletonOf : withoutComments;
  return paths.some((path) => mentions(read(path, author.baseFiles.get(path)?.text ?? ""), text));
}

/** What a candidate's new tests use of its own new code, and the base does not have. */
export async function inventionsOf(trees: Trees, base: string, author: Sorted): Promise<Invention[]> {
  const used = [
    ...filesUsed(author).map((text): Invention => ({ text, kind: "file" })),
    ...namesUsed(author).map((text): Invention => ({ text, kind: "name" })),
    ...messagesUsed(author).map((text): Invention => ({ text, kind: "message" })),
  ];
  const inventions: Invention[] = [];
  for (const one of used.slice(0, MOST_ASKED)) if (!(await isInBase(trees, base, author, one))) inventions.push(one);
  return inventions;
}

/** Those that another candidate did not come up with too. */
export function lackedBy(other: Sorted, inventions: Invention[]): Invention[] {
  const code = newCode(other, withoutComments);
  const files = other.changes.flatMap(({ path, after }) => (after ? path : [])).join("\n");
  return inventions.filter(({ text, kind }) => !mentions(kind === "file" ? files : code, text));
}
