import { Command, CommanderError } from "commander";
import { VERSION } from "../../ground/host/self.ts";
import { toWireError } from "../../ground/protocol/errors.ts";
import { plainLines } from "../../ground/protocol/plain-text.ts";
import { addConnectionOptions } from "./connect.ts";
import { EXIT, EXIT_BY_ERROR, EXIT_HELP } from "./exit-codes.ts";
import { DAILY, GROUPS } from "./groups.ts";
import { printJson } from "./output.ts";

/** Builds the command tree. Commands that `wanted` passes over are listed, and their code is not loaded. */
export async function buildProgram(wanted: (name: string) => boolean): Promise<Command> {
  const program = new Command("colibri")
    .description("A headless control plane for AI coding agents.")
    .version(VERSION)
    .option("--json", "print JSON")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {} })
    .addHelpText("after", `\n${EXIT_HELP}`)
    .exitOverride();
  addConnectionOptions(program);
  const listed = GROUPS.flatMap(({ title, commands }) =>
    Object.entries(commands).map(([name, [summary, load]]) => ({ title, name, summary, load })),
  );
  const daily = DAILY.flatMap((first) => listed.filter(({ name }) => name === first));
  for (const { title, name, summary, load } of new Set([...daily, ...listed])) {
    const command = program.command(name).description(summary);
    command.helpGroup(DAILY.includes(name) ? "Daily use:" : `${title}:`);
    if (wanted(name)) (await load())(command);
  }
  return program;
}

export async function main(args: string[]): Promise<number> {
  const program = await buildProgram((name) => args.includes(name));
  try {
    await program.parseAsync(args, { from: "user" });
    return Number(process.exitCode ?? EXIT.ok);
  } catch (error) {
    const usage = error instanceof CommanderError;
    if (usage && error.exitCode === 0) return EXIT.ok;
    const { code, message } = usage ? { code: "INVALID_PARAMS" as const, message: error.message } : toWireError(error);
    const advice = (await import("./advice.ts")).adviceFor(program, args, usage ? error.code : code);
    // Commander guesses by spelling alone, which takes `list` for `cost`.
    const said = advice ? `${message.replace(/\n\(Did you mean .*/, "")}\nDid you mean: ${advice}` : message;
    if (args.includes("--json")) printJson({ error: { code, message: said } });
    const complaint = usage ? `${said}\n(add --help for usage)` : `colibri: ${said}`;
    // A missing subcommand has been answered with the help. `console.error` would colour the complaint.
    if (!usage || error.code !== "commander.help") await Bun.stderr.write(`${plainLines(complaint)}\n`);
    return EXIT_BY_ERROR[code];
  }
}
