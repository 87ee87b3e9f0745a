import { randomId } from "../../../ground/host/ids.ts";
import { run } from "../../../ground/host/run.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import type { Ask } from "../../../ground/protocol/methods/gate.ts";
import { askGate } from "../gate/ask-gate.ts";
import type { HarnessEvent, TurnFailure } from "../harnesses/harness.ts";
import { toolStart } from "../harnesses/tool-summary.ts";

/** The step waits for an approval. Like a model, the agent does the rest first. */
export const LATER = "later";

type Print = (event: HarnessEvent) => void;

interface Step {
  usage: string;
  play(argument: string, print: Print): Promise<TurnFailure | typeof LATER | undefined>;
}

/** A tool that fails does not end the turn, just as a model would carry on. */
async function useTool(
  print: Print,
  tool: string,
  input: Ask["input"],
  act: () => Promise<string>,
): Promise<typeof LATER | undefined> {
  const callId = randomId(8);
  print(toolStart(callId, tool, input));
  const { allow, rule, reason, performed, approvalId } = await askGate({ callId, tool, input });
  // Its runner has died. Ending here leaves the step for the next attempt, as a model would try it again.
  if (rule === "no-runner") throw new Error(reason);
  if (!allow) {
    print({ type: "tool_end", callId, failed: performed?.exitCode !== 0, output: performed?.output ?? reason });
    return approvalId ? LATER : undefined;
  }
  try {
    print({ type: "tool_end", callId, failed: false, output: await act() });
  } catch (error) {
    print({ type: "tool_end", callId, failed: true, output: messageOf(error) });
  }
  return undefined;
}

async function runShell(command: string): Promise<string> {
  const { exitCode, stdout, stderr } = await run(["/bin/sh", "-c", command]);
  if (exitCode !== 0) throw new Error(`${stdout}${stderr}Exit code ${exitCode}`);
  return stdout + stderr;
}

async function askModel(content: string, print: Print): Promise<TurnFailure | undefined> {
  const { OPENAI_BASE_URL, OPENAI_API_KEY, COLIBRI_MODEL } = process.env;
  if (!OPENAI_BASE_URL) return { ok: false, reason: "agent_error", detail: "This agent has no provider." };
  try {
    const response = await fetch(`${OPENAI_BASE_URL}/chat/completions`, {
      method: "POST",
      headers: { authorization: `Bearer ${OPENAI_API_KEY}`, "content-type": "application/json" },
      body: JSON.stringify({ model: COLIBRI_MODEL, messages: [{ role: "user", content }] }),
      timeout: false,
    } as RequestInit);
    if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
    const reply = (await response.json()) as { choices: { message: { content: string | null } }[] };
    print({ type: "message", text: reply.choices[0]?.message.content ?? "" });
    return undefined;
  } catch (error) {
    return { ok: false, reason: "model_error", detail: messageOf(error) };
  }
}

export const STEPS: Record<string, Step> = {
  run: {
    usage: "run: COMMAND        Run shell text",
    play: (command, print) => useTool(print, "bash", { command }, () => runShell(command)),
  },
  write: {
    usage: "write: PATH TEXT    Write a file of one line",
    play(argument, print) {
      const [path = "", ...words] = argument.split(" ");
      const content = `${words.join(" ")}\n`;
      return useTool(print, "write", { path, content }, async () => `Wrote ${await Bun.write(path, content)} bytes`);
    },
  },
  say: {
    usage: "say: TEXT           Send a message",
    play: async (text, print) => void print({ type: "message", text }),
  },
  end: {
    usage: "end: OUTCOME TEXT   Give a closing statement: finished, partial, blocked or check_wrong",
    async play(argument, print) {
      const [outcome = "", ...words] = argument.split(" ");
      print({ type: "message", text: `Outcome: ${outcome}\nSummary: ${words.join(" ").replaceAll("\\n", "\n")}` });
      return undefined;
    },
  },
  model: { usage: "model: TEXT         Call the agent's model through the meter", play: askModel },
  sleep: {
    usage: "sleep: SECONDS      Stay silent",
    play: async (seconds) => void (await Bun.sleep(Number(seconds) * 1000)),
  },
  fail: {
    usage: "fail: TEXT          End the turn with an error",
    play: async (detail) => ({ ok: false, reason: "agent_error", detail }),
  },
};
