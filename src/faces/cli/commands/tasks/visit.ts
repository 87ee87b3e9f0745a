import type { Command } from "commander";
import type { Client } from "../../../../ground/client/client.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import type { TerminalInput, VisitSpec } from "../../../../ground/protocol/methods/visits.ts";
import type { Result } from "../../../../ground/protocol/methods.ts";
import { isFinished } from "../../../../ground/protocol/statuses.ts";
import { examples } from "../../command.ts";
import { connect } from "../../connect.ts";
import { dim, print, yellow } from "../../output.ts";
import { taskLine } from "./render.ts";

/** Undoes what a full-screen program leaves on if it is cut off: its screen, hidden cursor, mouse and paste modes. */
const RESET = "\x1b[?1049l\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l\x1b[?2004l\x1b[<u\x1b[0m";

/**
 * herdr cannot see an agent that runs in a sandbox, and takes HERDR_AGENT on any process of the pane's job for a hint. It
 * then follows the agent's state from the screen. `cat` ends when its input closes, even if this process is killed.
 */
async function showToHerdr(client: Client, agent: string | undefined): Promise<Disposable> {
  const { agents } = await client.call("status");
  const HERDR_AGENT = agents.find(({ name }) => name === agent)?.harness;
  const hint = Bun.spawn(["/bin/cat"], { env: { HERDR_AGENT }, stdio: ["pipe", "ignore", "ignore"] });
  return { [Symbol.dispose]: () => hint.kill() };
}

async function visit(command: Command, id: string, open: VisitSpec["open"]): Promise<void> {
  const { stdin, stdout } = process;
  if (!stdin.isTTY || !stdout.isTTY)
    throw new ColibriError("INVALID_PARAMS", `colibri ${command.name()} needs a terminal.`);
  const client = await connect(command);
  const size = (): { columns: number; rows: number } => ({ columns: stdout.columns || 80, rows: stdout.rows || 24 });
  const { task: before } = await client.call("task.get", { id });
  const leave = open === "shell" ? "Leave with: exit" : "Leave as you would leave the agent's program.";
  print(dim(`Opening task ${before.id}${isFinished(before.status) ? "" : ", which waits meanwhile"}. ${leave}`));
  using _hint = open === "agent" && process.env.HERDR_ENV ? await showToHerdr(client, before.agent) : undefined;
  await client.call("visit.open", { id, open, term: process.env.TERM || "xterm", ...size() });
  await client.subscribe({ events: ["approval.opened"] }, ({ event, payload }) => {
    if (event !== "approval.opened" || payload?.approval.taskId !== before.id) return;
    stdout.write(
      `\r\n${yellow(`The gate holds a call. In another terminal: colibri approvals ${payload.approval.id}`)}\r\n`,
    );
  });

  const send = (input: TerminalInput): void => void client.call("visit.write", { input }).catch(() => {});
  stdin.setRawMode(true).on("data", (bytes: Buffer) => send({ keys: bytes.toString("base64") }));
  stdout.on("resize", () => send(size()));
  let last: Result<"visit.read"> | undefined;
  try {
    while (!last?.task) {
      last = await client.call("visit.read");
      stdout.write(Buffer.from(last.output, "base64"));
    }
  } finally {
    stdin.setRawMode(false).pause();
    stdout.write(`\x1b7${RESET}\x1b8`);
  }
  if (last.problem) throw new ColibriError("CONFLICT", last.problem);
  const handedIn = isFinished(before.status) && last.task.status === "started";
  print(`\n${taskLine(last.task)}${handedIn ? "\n  What you changed is a new revision, which is being checked." : ""}`);
}

function opening(open: VisitSpec["open"]): (command: Command) => void {
  return (command) =>
    void command
      .argument("<task>", "its id, or a unique prefix")
      .addHelpText("after", examples(`${command.name()} k3f9`))
      .action((id: string) => visit(command, id, open));
}

export const shell = opening("shell");
export const attach = opening("agent");
