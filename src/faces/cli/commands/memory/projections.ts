import { Argument, type Command } from "commander";
import type { ProjectionName } from "../../../../ground/protocol/methods/memory.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call, connect } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { table } from "../../layout.ts";
import { show } from "../../output.ts";
import { duration, textOrStdin } from "../../parsers.ts";
import { describeProjections } from "./status-fields.ts";

const PROJECTIONS: ProjectionName[] = ["text", "graph", "extraction", "embeddings", "openviking"];

export function sparql(command: Command): void {
  command
    .argument("<query>", "a SELECT, ASK, CONSTRUCT or DESCRIBE query, or - for standard input")
    .option("--timeout <duration>", "the time limit (default: 10s)", duration)
    .addHelpText("after", examples("memory sparql 'SELECT ?task WHERE { ?task :changed <colibri:src/cart.ts> }'"))
    .action(async (query: string, { timeout }: { timeout?: number }) => {
      const found = await call(command, "memory.sparql", { query: await textOrStdin(query), timeoutMs: timeout });
      show(command, found, ({ columns, rows }) =>
        rows.length === 0
          ? "Nothing found."
          : table(
              columns.map(plain),
              rows.map((row) => row.map((cell) => plain(cell ?? ""))),
            ),
      );
    });
}

export function rebuild(command: Command): void {
  command
    .addArgument(new Argument("[projection]", "by default all that are configured").choices(PROJECTIONS))
    .option("--no-wait", "return as soon as it has started")
    .addHelpText("after", examples("memory rebuild", "memory rebuild text --no-wait"))
    .action(async (projection: ProjectionName | undefined, { wait }: { wait: boolean }) => {
      const client = await connect(command);
      const started = await client.call("memory.rebuild", { projection });
      const status = wait ? await client.call("memory.settle") : started;
      show(command, status, describeProjections);
      const failed = status.projections.some(({ name, problem }) => problem && (projection ?? name) === name);
      if (wait && failed) process.exitCode = EXIT.failed;
    });
}
