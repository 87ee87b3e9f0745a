import { createConnection, type Socket } from "node:net";
import { z } from "zod";
import { checkSocketPath } from "../../../ground/client/socket-path.ts";
import { LineSplitter } from "../../../ground/protocol/lines.ts";

const REPLY_DEADLINE_MS = 5000;
const LONGEST_LINE = 16 * 1024 * 1024;

/** `code` is herdr's own, or the system's for a socket that cannot be reached. */
export class HerdrError extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export const isHerdrError = (error: unknown, ...codes: string[]): boolean =>
  error instanceof HerdrError && codes.includes(error.code);

const Reply = z.union([
  z.object({ error: z.object({ code: z.string(), message: z.string() }) }),
  z.object({ result: z.looseObject({}) }),
]);

/** herdr takes one request on a connection. Anything more, even a half-close, counts as leaving. */
function exchange(path: string, method: string, params: object, later?: () => void): Promise<[unknown, Socket]> {
  return new Promise((resolve, reject) => {
    checkSocketPath(path);
    const socket = createConnection(path);
    let answered = false;
    const fail = (code: string, message: string): void => {
      clearTimeout(deadline);
      socket.destroy();
      reject(new HerdrError(code, `${method}: ${message}`));
    };
    const deadline = setTimeout(() => fail("timeout", "herdr did not answer"), REPLY_DEADLINE_MS);
    const lines = new LineSplitter(LONGEST_LINE, (line) => {
      if (answered) return later?.();
      answered = true;
      clearTimeout(deadline);
      // The reply's id is not looked at: it is empty when herdr could not read the request.
      const reply = Reply.parse(JSON.parse(line));
      if ("error" in reply) fail(reply.error.code, reply.error.message);
      else resolve([reply.result, socket]);
    });
    socket.on("data", (chunk: Buffer) => {
      try {
        lines.push(chunk);
      } catch {
        fail("unreadable", "the answer is not in herdr's protocol");
      }
    });
    socket.on("error", (error: NodeJS.ErrnoException) => fail(error.code ?? "closed", error.message));
    socket.on("close", () => fail("closed", "herdr closed the connection"));
    socket.write(`${JSON.stringify({ id: "colibri", method, params })}\n`);
  });
}

export async function ask<Shape extends z.ZodType = z.ZodUnknown>(
  path: string,
  method: string,
  params: object,
  shape?: Shape,
): Promise<z.output<Shape>> {
  const [result, socket] = await exchange(path, method, params);
  socket.destroy();
  const parsed = (shape ?? z.unknown()).safeParse(result);
  if (!parsed.success) throw new HerdrError("unreadable", `${method}: ${z.prettifyError(parsed.error)}`);
  return parsed.data as z.output<Shape>;
}

/** Calls `hint` for each event, and when the connection ends. Events may be old or out of order, so none is read. */
export async function subscribe(path: string, subscriptions: object[], hint: () => void): Promise<Socket> {
  const [, socket] = await exchange(path, "events.subscribe", { subscriptions }, hint);
  return socket.on("close", hint);
}

const Words = z.string().nullish();

export const HerdrPane = z.object({
  pane_id: z.string(),
  terminal_id: z.string(),
  tab_id: z.string(),
  agent_status: z.string(),
  agent: Words,
  display_agent: Words,
  label: Words,
  title: Words,
  cwd: Words,
});
export type HerdrPane = z.infer<typeof HerdrPane>;

const Snapshot = z.object({
  workspaces: z.array(z.object({ workspace_id: z.string(), label: Words })),
  tabs: z.array(z.object({ tab_id: z.string(), workspace_id: z.string(), label: Words })),
  panes: z.array(HerdrPane),
  agents: z.array(z.object({ pane_id: z.string(), name: Words })),
});
export type Snapshot = z.infer<typeof Snapshot>;

export async function readSnapshot(path: string): Promise<Snapshot> {
  return (await ask(path, "session.snapshot", {}, z.object({ snapshot: Snapshot }))).snapshot;
}

const SHELL = /^-?((ba|da|z|fi|m?k|t?c|elvi|xon|pw)?sh|nu)$/;

const Processes = z.object({
  process_info: z.object({
    shell_pid: z.number().nullish(),
    foreground_processes: z.array(z.object({ pid: z.number(), name: z.string() })).default([]),
  }),
});

/** Whether a pane's shell is all that runs in it, as of now. herdr goes on naming an agent for a while after it has left. */
export async function isAtPrompt(path: string, pane_id: string): Promise<boolean> {
  const { process_info } = await ask(path, "pane.process_info", { pane_id }, Processes);
  const [only, ...others] = process_info.foreground_processes;
  return others.length === 0 && only !== undefined && only.pid === process_info.shell_pid && SHELL.test(only.name);
}
