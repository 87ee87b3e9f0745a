import type { Call } from "../shell/call.ts";

const RULE = /^([^\s:=#][^:=#\n]{0,200}):(?!:?=)([^;\n]*)(?:;(.*))?((?:\n+\t.*)*)/gm;
const VARIABLE = /^(\w{1,64}) {0,16}[:?]?= *(.*)/gm;
const REFERENCE = /\$(?:\$|[({]([^(){}\n]{0,200})[)}]|[@<^*?])/g;

/** Follows the recipes that `make` would run for these operands, in a Makefile that the call itself spells out. */
export function followRecipes(call: Call, makefile: string, operands: string[]): void {
  call.checkFetched(makefile);
  call.shell.spend(makefile.length * 4);
  const text = makefile.replaceAll("\\\n", " ");
  const variables = new Map([
    ["HOME", call.shell.effects.places.home],
    ["RM", "rm -f"],
    ["CURDIR", "."],
    ["PWD", "."],
  ]);
  const expand = (line: string): string =>
    line.replace(REFERENCE, (all, name = "", at: number) => {
      // What is not defined here stands for some file in the workspace, except where being empty would lead to the root.
      const otherwise = /^\w+$/.test(name) && line[at + all.length] === "/" ? "" : "made";
      const value = all === "$$" ? "$" : (variables.get(name) ?? otherwise);
      call.shell.spend(value.length);
      return value;
    });
  for (const [, name = "", value = ""] of [text, ...operands].join("\n").matchAll(VARIABLE)) {
    variables.set(name, expand(value));
  }
  const rules = [...text.matchAll(RULE)].map(([, targets = "", needs = "", first = "", rest = ""]) => ({
    targets: targets.trim().split(/\s+/),
    needs: expand(needs).split(/\s+/),
    lines: `${first}${rest}`.split("\n"),
  }));
  const named = operands.filter((operand) => !/=|^\d+$/.test(operand));
  const goals = new Set(named.length > 0 ? named : rules.find(({ targets }) => !/^\./.test(targets.join()))?.targets);
  for (const goal of goals) {
    call.shell.spend(rules.length * 10);
    for (const { needs, lines } of rules.filter(({ targets }) => targets.includes(goal))) {
      for (const need of needs) goals.add(need);
      for (const line of lines) call.script(expand(line).replace(/^[\s@+-]+/, ""));
    }
  }
}

/** Follows a script of a `package.json` that the call itself spells out. */
export function followPackageScript(call: Call, script: string): void {
  const manifest = call.shell.written(call.resolve("package.json") ?? "") ?? "";
  call.shell.spend(manifest.length);
  for (const [, name = "", text = ""] of manifest.matchAll(/"([\w:-]{1,64})": ?"((?:[^"\\\n]|\\.){1,2000})"/g)) {
    if ([script, `pre${script}`, `post${script}`].includes(name)) call.script(text.replace(/\\(["\\])/g, "$1"));
  }
}
