import { homedir } from "node:os";
import { join } from "node:path";
import type { TerminalInput } from "../../../ground/protocol/methods/visits.ts";

export interface TerminalSetting {
  columns: number;
  rows: number;
  /** By file in home, fields to add to its JSON, so that a program does not ask what Colibri has settled. */
  answers?: Record<string, object>;
}

async function answer(file: string, fields: object): Promise<void> {
  const path = join(homedir(), file);
  const before: unknown = await Bun.file(path)
    .json()
    .catch(() => ({}));
  await Bun.write(path, JSON.stringify({ ...Object(before), ...fields }));
}

/**
 * `colibri terminal SETTING ARGV…` runs a program on a terminal that is made inside the sandbox, so that none of the
 * host's is within its reach. It reads one `TerminalInput` a line, and prints what the program does.
 */
export async function main([setting = "", ...argv]: string[]): Promise<number> {
  const { columns: cols, rows, answers = {} }: TerminalSetting = JSON.parse(setting);
  for (const [file, fields] of Object.entries(answers)) await answer(file, fields);
  const screen = Bun.stdout.writer();
  const closed = Promise.withResolvers<void>();
  const child = Bun.spawn(argv, {
    terminal: {
      cols,
      rows,
      data: (_terminal, bytes) => void Promise.all([screen.write(bytes), screen.flush()]),
      exit: () => closed.resolve(),
    },
  });
  // A shell takes no notice of SIGTERM, and knows what a hang-up means.
  process.on("SIGTERM", () => child.kill("SIGHUP"));
  const obey = async (): Promise<void> => {
    for await (const line of console) {
      const input: TerminalInput = JSON.parse(line);
      if ("keys" in input) child.terminal?.write(Buffer.from(input.keys, "base64"));
      else child.terminal?.resize(input.columns, input.rows);
    }
  };
  obey().catch(() => {});
  const exitCode = await child.exited;
  // Something that it left running may hold the terminal open.
  await Promise.race([closed.promise, Bun.sleep(200)]);
  await screen.flush();
  process.exit(exitCode);
}
