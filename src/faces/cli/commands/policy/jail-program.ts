import type { Command } from "commander";
import { JAIL_PROGRAM, jailProgram } from "../../../../processes/runner/sandboxes/jail-setup.ts";
import { examples } from "../../command.ts";
import { show } from "../../output.ts";

export function printJailProgram(command: Command): void {
  command
    .argument("<user>", "the user that Colibri runs as")
    .addHelpText("after", examples(`jail-program colibri > ${JAIL_PROGRAM}`))
    .action((user: string) => show(command, { program: jailProgram(user) }, ({ program }) => program.trimEnd()));
}
