import { readdirSync } from "node:fs";
import { clipEnd } from "../../ground/protocol/clip.ts";
import type { Assignment } from "./assignment.ts";
import { type Attempt, failure } from "./attempt.ts";
import type { Box } from "./box.ts";
import type { Guard } from "./gate/guard.ts";
import type { Conversation, HarnessEvent } from "./harnesses/harness.ts";
import { loadHarness } from "./harnesses/table.ts";
import type { Delivery } from "./inbox.ts";
import { startMeter } from "./meter/meter.ts";
import { serveTools } from "./tool-server.ts";

const TEXT_LENGTH = 32_000;
const TOOL_TEXT_LENGTH = 4000;
const CARRY_ON = "You were interrupted. Carry on with the task from where you stopped.";
const SANDBOX_ONLY = "This agent cannot be made to ask the gate about every call: it is held by its sandbox only.";

/** Keeps each event to a size that a person could read and the log can bear. */
function clipped(event: HarnessEvent): HarnessEvent {
  switch (event.type) {
    case "tool_start":
      return { ...event, summary: clipEnd(event.summary, TOOL_TEXT_LENGTH) };
    case "tool_end":
      return { ...event, output: clipEnd(event.output, TOOL_TEXT_LENGTH) };
    case "conversation":
      return event;
    default:
      return { ...event, text: clipEnd(event.text, TEXT_LENGTH) };
  }
}

/** What the agent is told first, or nothing for a long-lived agent that has not been asked anything. */
function opening(
  attempt: Attempt,
  { setting, unlogged }: Assignment<unknown>,
  resumed: boolean,
  aboutWorkspace: string | undefined,
): Delivery | undefined {
  const { spec, inbox } = attempt;
  const messages = inbox.take();
  const parts = [...(resumed ? [] : setting), aboutWorkspace, spec.news, messages?.text].filter(Boolean);
  if (parts.length === 0 && spec.longLived) return undefined;
  const logged = parts.filter((part) => !unlogged.includes(part)).join("\n\n") || CARRY_ON;
  return { text: parts.join("\n\n") || CARRY_ON, logged, upTo: messages?.upTo ?? 0 };
}

/** What the agent is told next. With an approval open it waits, unless it says that it has finished without. */
async function following(attempt: Attempt, guard: Guard, isFinished: boolean): Promise<Delivery | undefined> {
  const { inbox, spec } = attempt;
  const results = await guard.endTurn();
  if (results !== undefined) return { text: results, upTo: 0 };
  const message = inbox.take();
  if (message || spec.longLived || isFinished) return message;
  await new Promise<void>((resolve, reject) => {
    inbox.onArrival = resolve;
    guard.settled().then(resolve, reject);
  });
  return inbox.take();
}

/** Runs the agent until it has dealt with its prompt and every message, or, if long-lived, until it is stopped. Gives how it ended. */
export async function converse<Result>(
  attempt: Attempt,
  box: Box,
  guard: Guard,
  assign: (isScripted: boolean) => Assignment<Result>,
  aboutWorkspace?: string,
): Promise<Result> {
  const { spec, inbox, signal } = attempt;
  const harness = await loadHarness(spec.agent.harness);
  // Retention may have removed the conversation.
  const isKept = harness.canResume?.(attempt) ?? readdirSync(attempt.task.home).length > 0;
  const resume = isKept ? spec.conversation : undefined;
  const assignment = assign(harness.scripted === true);
  const first = opening(attempt, assignment, resume !== undefined, aboutWorkspace);
  const meter = startMeter(attempt, box);
  const { server, listTools, close: closeTools } = serveTools(attempt, box, guard);
  attempt.emit({ type: "phase", phase: "agent" });

  let conversation: Conversation | undefined;
  try {
    const emit = (event: HarnessEvent): void => {
      assignment.hear(event);
      attempt.emit(clipped(guard.witness(event, harness.asks)));
    };
    if (harness.asks === "never") attempt.emit({ type: "note", text: SANDBOX_ONLY });
    conversation = await harness.open({ attempt, box, guard, meter, resume, emit, mcpServers: [server], listTools });
    const announce = ({ text, logged = text, upTo }: Delivery): string => {
      if (upTo > 0) assignment.forget();
      attempt.emit({ type: "prompt", text: clipEnd(logged, TEXT_LENGTH), upTo });
      return text;
    };
    const steer = (): void => {
      const delivery = conversation?.steer && inbox.take();
      if (delivery) conversation?.steer?.(announce(delivery));
    };
    for (
      let next = first;
      next || spec.longLived;
      next = (await following(attempt, guard, assignment.isFinished)) ?? (await assignment.question())
    ) {
      if (!next) {
        await idle(attempt, conversation);
        continue;
      }
      inbox.onArrival = steer;
      const end = await conversation.turn(announce(next));
      inbox.onArrival = undefined;
      signal.throwIfAborted();
      if (!end.ok) throw failure(end.reason, end.detail, end.reason === "model_error" && meter?.faultMayPass());
    }
    return assignment.ending();
  } finally {
    inbox.onArrival = undefined;
    await conversation?.close();
    closeTools();
    await meter?.close();
  }
}

/** Waits for a message, and throws if the attempt is interrupted or its agent dies first. */
async function idle(attempt: Attempt, conversation: Conversation): Promise<void> {
  const { inbox, signal } = attempt;
  signal.throwIfAborted();
  attempt.emit({ type: "idle" });
  const woken = Promise.withResolvers<void>();
  const interrupted = (): void => woken.reject(signal.reason);
  inbox.onArrival = woken.resolve;
  signal.addEventListener("abort", interrupted);
  void conversation.died?.then(({ reason, detail }) => woken.reject(failure(reason, detail)));
  await woken.promise.finally(() => signal.removeEventListener("abort", interrupted));
}
