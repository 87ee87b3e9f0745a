import { existsSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { isWithin } from "../../ground/host/files.ts";
import { askGit } from "../../ground/host/git.ts";
import { filledText, text } from "../../ground/protocol/fields.ts";

export const EditorContext = z
  .strictObject({
    file: filledText(4096).optional().describe("The path or URL of the current file"),
    line: z.int().positive().optional(),
    selection: text(500_000).optional().describe("The selected text"),
  })
  .describe("What the user is looking at. It is added to the description");
export type EditorContext = z.infer<typeof EditorContext>;

/** A Markdown code block that nothing in the text can close. */
export function fenced(code: string, language = ""): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${code.replace(/\n$/, "")}\n${fence}`;
}

/** The top of the checkout that holds a directory, spelled through the same links as the directory is. */
export async function checkoutAt(directory: string): Promise<string | undefined> {
  const up = Bun.which("git") ? await askGit(directory, ["rev-parse", "--show-cdup"]) : undefined;
  return up === undefined ? undefined : resolve(directory, up);
}

/** Editors name a file by its path or by its URL. */
const pathOf = (file: string): string => (file.startsWith("file:///") ? fileURLToPath(file) : file);

/** The checkout that holds the current file, which may not be saved yet, or else the working directory. */
export async function checkoutOf(context: EditorContext | undefined): Promise<string | undefined> {
  let directory = resolve(pathOf(context?.file || "."));
  while (!existsSync(`${directory}/.`)) directory = dirname(directory);
  return (await checkoutAt(directory)) ?? checkoutAt(resolve("."));
}

/** An agent works in a clone, so a file in the checkout is named from its top. No file is read. */
export function describeContext(context: EditorContext, checkout: string | undefined): string {
  const { line, selection } = context;
  const file = context.file && pathOf(context.file);
  const path = file && (checkout && isWithin(resolve(file), checkout) ? relative(checkout, file) : file);
  const place = path && `File: ${path}${line ? `:${line}` : ""}`;
  return [place, selection && fenced(selection)].filter(Boolean).join("\n");
}

export function withContext(
  description: string | undefined,
  context: EditorContext | undefined,
  checkout: string | undefined,
): string | undefined {
  return [description, context && describeContext(context, checkout)].filter(Boolean).join("\n\n") || undefined;
}
