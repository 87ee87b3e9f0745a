import type { Call } from "../shell/call.ts";
import { lastName } from "../text.ts";
import { evaluates, scanCode } from "./code.ts";
import type { Program, Programs } from "./program.ts";

/** It runs a file, its input or a URL. Only text that this same call wrote or fetched is known. */
export function runsFile(call: Call, file: string): void {
  if (/^https?:/.test(file)) call.effect("run_download");
  else scanCode(call, call.code(file));
}

/** `inline` names the options that give it a program. With none, it runs its first operand or else its input. */
const interpreter = (inline: string, values = "", more?: Program): Program => ({
  inOrder: true,
  options: { [inline]: "code", [values]: "data" },
  ...more,
  also(call, options) {
    const [file = "-"] = options.operands;
    const [module] = call.name.startsWith("py") ? options.values("-m") : [];
    if (module !== undefined) {
      runsFile(call, `${module}.py`);
      call.run([`./${module}`, ...call.args.slice(call.args.findIndex((arg) => arg.endsWith(module)) + 1)]);
    } else if (options.has(inline)) {
      if (evaluates(options.values(inline).join())) call.checkFetched(call.streams.input);
    } else if (lastName(file) === "setup.py") call.run(options.operands);
    else runsFile(call, file);
  },
});

const editsInPlace: Program = {
  rewrite: (args) => args.map((arg) => arg.replace(/^(-[a-z0]*i)[.~].*/s, "$1")),
  when: { "-n -p": { operands: ["read"] }, "-i": { operands: ["edit"] } },
};

export const INTERPRETERS: Programs = {
  "python pypy ipython": interpreter("-c", "-m -W -X"),
  "node nodejs tsx ts-node": interpreter("-e --eval -p --print", "-r --require --import"),
  perl: interpreter("-e -E", "-I -M -m", editsInPlace),
  ruby: interpreter("-e", "-I -r", editsInPlace),
  php: interpreter("-r", "-d"),
  "lua luajit rscript julia osascript tclsh expect": interpreter("-e"),
  "pwsh powershell": { rewrite: () => [], effect: "unknown" },
};
