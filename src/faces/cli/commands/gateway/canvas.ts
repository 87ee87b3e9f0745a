import { resolve } from "node:path";
import type { Command } from "commander";
import { ColibriError, messageOf } from "../../../../ground/protocol/errors.ts";
import { plain, plainJson, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { show } from "../../output.ts";
import { integer, textOrStdin } from "../../parsers.ts";
import { invoke, withInvokeOptions } from "./invoking.ts";

/** Reads one message a line, or a JSON array of them. */
async function readMessages(file: string): Promise<unknown[]> {
  const bytes = await (file === "-" ? Bun.stdin : Bun.file(file)).bytes().catch((error) => {
    throw new ColibriError("INVALID_PARAMS", `${file} cannot be read: ${messageOf(error)}`);
  });
  const text = new TextDecoder().decode(bytes);
  return (text.trimStart().startsWith("[") ? [text] : text.split("\n")).flatMap((line, index) => {
    try {
      return line.trim() === "" ? [] : JSON.parse(line);
    } catch (error) {
      throw new ColibriError("INVALID_PARAMS", `${file}:${index + 1}: ${messageOf(error)}`);
    }
  });
}

async function snapshot(file: string, { maxWidth }: { maxWidth?: number }, command: Command): Promise<void> {
  if (/\.(?!png$|jpe?g$)\w+$/i.test(file)) throw new ColibriError("INVALID_PARAMS", "Name a .png or .jpg file.");
  const format = /\.jpe?g$/i.test(file) ? "jpeg" : "png";
  const { base64 } = await invoke<{ base64: string }>(command, "canvas.snapshot", { format, maxWidth });
  await Bun.write(file, Buffer.from(base64, "base64"));
  show(command, { path: resolve(file), format }, ({ path }) => plain(path));
}

/** Invokes a command whose result needs no more words than these. */
async function tell(command: Command, name: string, done: string, params?: Record<string, unknown>): Promise<void> {
  show(command, await invoke(command, name, params), () => done);
}

export function canvas(command: Command): void {
  const verb = (parent: Command, usage: string, summary: string, example: string): Command =>
    withInvokeOptions(parent.command(usage))
      .description(summary)
      .addHelpText("after", examples(`canvas ${example}`));
  command.addHelpText("after", examples("canvas present http://localhost:3000", "canvas snapshot page.png"));

  verb(command, "present [url]", "Show the canvas", "present http://localhost:3000 --width 390 --height 844")
    .option("--x <pixels>", "the window's left edge", integer)
    .option("--y <pixels>", "the window's top edge", integer)
    .option("--width <pixels>", "its width", integer)
    .option("--height <pixels>", "its height", integer)
    .action((url: string | undefined, { x, y, width, height }: Record<string, number>, own: Command) => {
      const placement = (x ?? y ?? width ?? height) === undefined ? undefined : { x, y, width, height };
      return tell(own, "canvas.present", "Presented.", { url, placement });
    });
  verb(command, "hide", "Close the canvas, and forget what its pages stored", "hide").action((_options, own) =>
    tell(own, "canvas.hide", "Hidden."),
  );
  verb(command, "navigate <url>", "Load a page", "navigate https://example.com").action((url, _options, own) =>
    tell(own, "canvas.navigate", "Loaded.", { url }),
  );
  verb(command, "eval <javascript>", "Evaluate JavaScript in the page; - reads it", "eval document.title").action(
    async (text: string, _options, own: Command) => {
      const evaluated = await invoke<{ result: unknown }>(own, "canvas.eval", { javaScript: await textOrStdin(text) });
      show(own, evaluated, ({ result }) => (typeof result === "string" ? plainLines(result) : plainJson(result)));
    },
  );
  verb(command, "snapshot", "Save a picture of the page", "snapshot page.jpg --max-width 800")
    .argument("[file]", "a .png or .jpg file", "canvas.png")
    .option("--max-width <pixels>", "scale it down to this (default: 1600)", integer)
    .action(snapshot);

  const a2ui = command.command("a2ui").description("Draw an interface from A2UI messages");
  a2ui.addHelpText("after", examples("canvas a2ui push surface.jsonl", "events --event canvas.action"));
  verb(
    a2ui,
    "push <file>",
    "Apply messages of version 0.8 or 0.9, one a line; - reads them",
    "a2ui push surface.jsonl",
  ).action(async (file: string, _options, own: Command) =>
    tell(own, "canvas.a2ui.push", "Pushed.", { messages: await readMessages(file) }),
  );
  verb(a2ui, "reset", "Remove every surface", "a2ui reset").action((_options, own) =>
    tell(own, "canvas.a2ui.reset", "Reset."),
  );
}
