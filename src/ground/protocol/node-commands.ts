import { z } from "zod";
import { ColibriError } from "./errors.ts";
import { filledText, Nothing, text } from "./fields.ts";
import { describeIssues } from "./issues.ts";

export const Milliseconds = z.int().positive().max(86_400_000);

/** A `file:` or `chrome:` address would show the node's own files to whoever drives the canvas. */
const PageUrl = filledText(2_000_000).refine(
  (url) => /^(https?:|data:|about:blank$)/i.test(url) && URL.canParse(url),
  "expected an http, https or data URL, or about:blank",
);
const Pixels = z.int().min(1).max(8192);

/** What can be asked of a node, with the params of each. The gateway forwards only what these let through. */
export const nodeCommands = {
  "system.run": z.strictObject({
    command: z.array(text(100_000)).min(1).max(4096).describe("The program and its arguments. No shell reads them"),
    cwd: text(4096).startsWith("/", "expected an absolute path").optional(),
    env: z.record(z.string().regex(/^[A-Za-z_]\w*$/), text(100_000)).optional(),
    timeoutMs: Milliseconds.optional(),
    needsScreenRecording: z.boolean().optional(),
  }),
  "system.notify": z
    .strictObject({
      title: text(500).default(""),
      body: text(5000).default(""),
      sound: filledText(100).optional(),
      priority: z.enum(["passive", "active", "timeSensitive"]).default("active"),
    })
    .refine(({ title, body }) => (title + body).trim() !== "", "expected a title or a body"),
  "canvas.present": z.strictObject({
    url: PageUrl.optional(),
    placement: z.strictObject({ x: z.int(), y: z.int(), width: Pixels, height: Pixels }).partial().optional(),
  }),
  "canvas.hide": Nothing,
  "canvas.navigate": z.strictObject({ url: PageUrl }),
  "canvas.eval": z.strictObject({ javaScript: filledText(1_000_000) }),
  "canvas.snapshot": z.strictObject({
    format: z.enum(["png", "jpeg"]).default("png"),
    maxWidth: Pixels.default(1600),
    quality: z.number().min(0).max(1).default(0.9),
  }),
  "canvas.a2ui.push": z.strictObject({ messages: z.array(z.record(z.string(), z.unknown())).min(1) }),
  "canvas.a2ui.reset": Nothing,
};

export type NodeCommand = keyof typeof nodeCommands;
export type CommandParams<Command extends NodeCommand> = z.output<(typeof nodeCommands)[Command]>;

export interface RunReply {
  exitCode: number;
  success: boolean;
  timedOut: boolean;
  stdout: string;
  stderr: string;
  truncated: boolean;
}

export function parseCommand<Command extends NodeCommand>(command: Command, params: unknown): CommandParams<Command> {
  const parsed = nodeCommands[command].safeParse(params ?? {});
  if (!parsed.success) throw new ColibriError("INVALID_PARAMS", `${command}: ${describeIssues(parsed.error)}`);
  return parsed.data as CommandParams<Command>;
}
