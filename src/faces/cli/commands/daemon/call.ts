import type { Command } from "commander";
import { examples } from "../../command.ts";
import { connect } from "../../connect.ts";
import { table } from "../../layout.ts";
import { printJson, show } from "../../output.ts";
import { json, textOrStdin } from "../../parsers.ts";

async function listMethods(command: Command): Promise<void> {
  const { methods } = await import("../../../../ground/protocol/methods.ts");
  const listed = Object.entries(methods).map(([name, { help, scopes }]) => ({ name, scopes, help }));
  const rows = listed.map(({ name, help }) => [name, help]);
  show(command, { methods: listed }, () => table(["METHOD", "WHAT IT DOES"], rows));
}

export function callMethod(command: Command): void {
  command
    .argument("[method]")
    .argument("[params]", "a JSON object, or - to read it from standard input", "{}")
    .addHelpText("after", examples("call", `call task.list '{"status":"failed","limit":5}'`))
    .action(async (method: string | undefined, text: string) => {
      if (method === undefined) return listMethods(command);
      const params = json(await textOrStdin(text));
      printJson(await (await connect(command)).request(method, params));
    });
}
