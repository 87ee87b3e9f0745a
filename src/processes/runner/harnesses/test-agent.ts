import { agentCommand } from "./agent-command.ts";
import type { Harness, HarnessEvent, TurnEnd } from "./harness.ts";
import { JsonProcess } from "./json-process.ts";

/** What `colibri-test-agent` prints. */
export type TestAgentEvent = HarnessEvent | { type: "turn_end"; end: TurnEnd };

/** A reviewer's steps are the lines of its task that start with `review:`, or with `review 2:` for that round alone. */
function reviewersSteps(prompt: string, round: number): string {
  const lines = prompt.matchAll(new RegExp(`^ {4}review(?: ${round})?: (.*)$`, "gm"));
  return [...lines].map(([, step]) => step).join("\n");
}

/** The scripted agent. It goes through the sandbox, the meter and the agent's socket as a real one does. */
export const testAgent: Harness = {
  scripted: true,
  async open(context) {
    const { attempt, box, meter, resume, emit } = context;
    const { argv, readOnly } = attempt.spec.agent.command
      ? agentCommand(context, "colibri-test-agent")
      : { argv: [box.places.self, "test-agent"], readOnly: [] };
    const { review } = attempt.spec;
    const env = {
      ...(meter && { OPENAI_BASE_URL: `${meter.origin}/v1`, OPENAI_API_KEY: meter.key }),
      COLIBRI_MODEL: attempt.spec.agent.model ?? "",
    };
    const child: JsonProcess<TestAgentEvent> = new JsonProcess(
      context,
      [...argv, ...(resume ? ["--resume"] : [])],
      { env, readOnly },
      (event) => (event.type === "turn_end" ? child.endTurn(event.end) : emit(event)),
    );
    return {
      turn(text) {
        child.send({ type: "prompt", text: review ? reviewersSteps(text, review.round) : text });
        return child.turnEnd();
      },
      died: child.ended,
      close: () => child.close(),
    };
  },
};
