import { basename } from "node:path";
import type { VisitSpec } from "../../../ground/protocol/methods/visits.ts";
import type { Attempt } from "../attempt.ts";
import type { Box } from "../box.ts";
import type { Guard } from "../gate/guard.ts";
import type { Launch } from "../harnesses/harness.ts";
import type { TerminalSetting } from "../inside/terminal.ts";
import { startMeter } from "../meter/meter.ts";
import { serveTools } from "../tool-server.ts";
import { aborted } from "../waiting.ts";
import { INTERFACES } from "./interfaces.ts";

const MOST_AT_ONCE = 256 * 1024;

/** Joins a program in the sandbox to the terminal of the person who is visiting, until either ends. */
async function joinTerminal(
  attempt: Attempt,
  box: Box,
  visit: VisitSpec,
  launch: Launch & Pick<TerminalSetting, "answers">,
): Promise<void> {
  const { daemon, signal } = attempt;
  const { argv, env, readOnly, answers } = launch;
  const setting: TerminalSetting = { columns: visit.columns, rows: visit.rows, answers };
  // A sandbox may lack the description of an unusual terminal, and nearly all of them can pass for this one.
  const TERM = /^(dumb|linux|vt\d+|screen|xterm)$/.test(visit.term) ? visit.term : "xterm-256color";
  const child = box.start([box.places.self, "terminal", JSON.stringify(setting), ...argv], {
    env: { ...env, TERM },
    readOnly,
    stdin: true,
    signal,
  });
  const passOn = async (stream: ReadableStream<Uint8Array>): Promise<void> => {
    for await (const chunk of stream) {
      for (let at = 0; at < chunk.length && !signal.aborted; at += MOST_AT_ONCE) {
        const output = Buffer.from(chunk.subarray(at, at + MOST_AT_ONCE)).toString("base64");
        await Promise.race([daemon.call("attempt.output", { output }), stopped]);
      }
    }
  };
  const type = async (): Promise<never> => {
    for (;;) {
      const { inputs } = await daemon.call("attempt.input");
      await child.stdin?.write(inputs.map((input) => `${JSON.stringify(input)}\n`).join(""));
      await child.stdin?.flush();
    }
  };
  const stopped = aborted(signal);
  const hangUp = (): void => attempt.interrupt({ kind: "stopped" });
  type().catch(hangUp);
  attempt.emit({ type: "idle" });
  await Promise.all([child.exited, passOn(child.stdout).catch(hangUp), passOn(child.stderr).catch(hangUp)]);
}

/** The course of a visit: a shell, or the agent's own interface with its gate, meter and tools. */
export async function host(attempt: Attempt, box: Box, guard: Guard, visit: VisitSpec): Promise<void> {
  const { agent, conversation = "", taskId } = attempt.spec;
  const what = visit.open === "shell" ? "opened a shell in its sandbox" : "attached to its conversation";
  attempt.emit({ type: "note", text: `The operator ${what}.` });
  const open = INTERFACES[agent.harness];
  if (visit.open === "shell" || !open) {
    // Files in home are the agent's, and must not be what the operator's shell starts with.
    const argv = basename(box.shell) === "bash" ? [box.shell, "--norc", "--noprofile"] : [box.shell];
    return joinTerminal(attempt, box, visit, {
      argv,
      env: { PS1: `[colibri ${taskId}] $ `, HISTFILE: "" },
      readOnly: [],
    });
  }
  const meter = startMeter(attempt, box);
  const { server: tools, close: closeTools } = serveTools(attempt, box, guard);
  try {
    const context = { attempt, box, guard, meter, resume: conversation, emit: attempt.emit, mcpServers: [tools] };
    await joinTerminal(attempt, box, visit, await open(context, conversation));
  } finally {
    closeTools();
    await meter?.close();
  }
}
