import type { Command } from "commander";
import { ColibriError, messageOf } from "../../../protocol/errors.ts";
import { examples } from "../../command.ts";
import { connect } from "../../connect.ts";
import { table } from "../../layout.ts";
import { printJson, show } from "../../output.ts";
import { textOrStdin } from "../../parsers.ts";

async function listMethods(command: Command): Promise<void> {
  const { methods } = await import("../../../protocol/methods.ts");
  const listed = Object.entries(methods).map(([name, { help, scopes }]) => ({ name, scopes, help }));
  const rows = listed.map(({ name, help }) => [name, help]);
  show(command, { methods: listed }, () => table(["METHOD", "WHAT IT DOES"], rows));
}

function parseParams(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new ColibriError("INVALID_PARAMS", `The params are not JSON: ${messageOf(error)}`);
  }
}

export function callMethod(command: Command): void {
  command
    .argument("[method]")
    .argument("[params]", "a JSON object, or - to read it from standard input", "{}")
    .addHelpText("after", examples("call", `call task.list '{"status":"failed","limit":5}'`))
    .action(async (method: string | undefined, text: string) => {
      if (method === undefined) return listMethods(command);
      const params = parseParams(await textOrStdin(text));
      printJson(await (await connect(command)).request(method, params));
    });
}
