import type { Command } from "commander";
import type { Result } from "../../../../ground/protocol/methods.ts";
import { plain, plainJson, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { table } from "../../layout.ts";
import { show } from "../../output.ts";
import { duration, json } from "../../parsers.ts";

/** An argument that may be left out has a question mark. A description gives its first paragraph. */
function toolRow({ name, description = "", inputSchema }: Result<"external.tools">["tools"][number]): string[] {
  const required = [inputSchema.required].flat();
  const names = Object.keys(Object(inputSchema.properties)).map((key) => (required.includes(key) ? key : `${key}?`));
  const [opening = ""] = description.trim().split(/\n\s*\n/);
  return [name, names.join(" "), opening.replace(/\s+/g, " ")].map(plain);
}

export function externalMcp(command: Command): void {
  const callExample = `external-mcp call notes add '{"text": "hello"}'`;
  command.addHelpText("after", examples("external-mcp", "external-mcp tools notes", callExample));
  command
    .command("list", { isDefault: true })
    .description("List the registered servers")
    .addHelpText("after", examples("external-mcp list"))
    .action(async () => {
      show(command, await call(command, "external.servers"), ({ servers }) => {
        if (servers.length === 0) return "No server is registered. Add an [external_mcp.NAME] section to the config.";
        const rows = servers.map(({ name, calls, running }) => [name, calls ? "on" : "off", running ? "yes" : "no"]);
        return table(["SERVER", "CALLS", "RUNNING"], rows);
      });
    });
  command
    .command("tools <server>")
    .description("List a server's tools. With --json, each has its whole description and schema")
    .addHelpText("after", examples("external-mcp tools notes --json"))
    .action(async (server: string) => {
      show(command, await call(command, "external.tools", { server }), ({ tools }) =>
        table(["TOOL", "ARGUMENTS", "DESCRIPTION"], tools.map(toolRow)),
      );
    });
  command
    .command("call <server> <tool>")
    .description("Call a tool, through the gate")
    .argument("[arguments]", "a JSON object", json)
    .option("--wait <duration>", "how long to wait for an approval (default: not at all)", duration)
    .addHelpText("after", examples(callExample))
    .action(async (server: string, tool: string, input: Record<string, unknown>, { wait = 0 }: { wait?: number }) => {
      const result = await call(command, "external.call", { server, tool, arguments: input, waitSeconds: wait / 1000 });
      if (result.failed) process.exitCode = EXIT.failed;
      show(command, result, ({ text, structured }) => plainLines(text) || plainJson(structured ?? null));
    });
}
