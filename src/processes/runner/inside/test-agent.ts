import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { TurnEnd } from "../harnesses/harness.ts";
import type { TestAgentEvent } from "../harnesses/test-agent.ts";
import { LATER, STEPS } from "./test-agent-steps.ts";

const HELP = `Usage: colibri-test-agent [--resume]

A scripted agent that needs no model. Colibri starts it for an agent with harness = "test", or for --agent test.
It follows the lines of its prompt that are steps:

${Object.values(STEPS)
  .map(({ usage }) => `  ${usage}`)
  .join("\n")}

A line of three dashes ends a turn. The steps after it wait for the next prompt, such as a failed check.
As a reviewer it follows the steps after "review:", or after "review 2:" in that round alone.`;

/** The turns that are still to come, each a list of lines. It is saved after every step, so a resume repeats none. */
type Script = string[][];

const STEP = /^([a-z]+): ?(.*)$/s;
const isStep = (line: string): boolean => Object.hasOwn(STEPS, STEP.exec(line)?.[1] ?? "");

function parseScript(prompt: string): Script {
  return prompt.split(/^---\r?$/m).map((turn) => turn.split(/\r?\n/).filter(isStep));
}

const print = (event: TestAgentEvent): void => console.log(JSON.stringify(event));

export async function main(args: string[]): Promise<number> {
  if (args.includes("--help") || args.includes("-h")) {
    console.log(HELP);
    return 0;
  }
  const file = join(homedir(), ".colibri-test-agent.json");
  let script: Script = args.includes("--resume") ? JSON.parse(readFileSync(file, "utf8")) : [];
  const save = (): void => {
    writeFileSync(`${file}.new`, JSON.stringify(script));
    renameSync(`${file}.new`, file);
  };

  const playTurn = async (): Promise<TurnEnd> => {
    const steps = script[0] ?? [];
    let putOff = 0;
    if (steps.length === 0) print({ type: "message", text: "My script has no steps for this turn." });
    for (let line = steps[0]; line !== undefined; line = steps[0]) {
      const [, name = "", argument = ""] = STEP.exec(line) ?? [];
      const played = await STEPS[name]?.play(argument, print);
      const failure = played === LATER ? undefined : played;
      if (played === LATER) script[1] = (script[1] ?? []).toSpliced(putOff++, 0, line);
      // Like a model, it tries a call that failed again when it is resumed.
      if (failure?.reason === "model_error") return failure;
      steps.shift();
      save();
      if (failure) return failure;
    }
    script.shift();
    save();
    return { ok: true };
  };

  for await (const line of console) {
    if (line === "") continue;
    const given = parseScript(JSON.parse(line).text);
    if (given.flat().length > 0) script = [...given, ...script];
    save();
    print({ type: "conversation", id: "script" });
    print({ type: "turn_end", end: await playTurn() });
  }
  return 0;
}
