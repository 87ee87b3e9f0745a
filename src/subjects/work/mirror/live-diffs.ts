import type { Caller } from "../../../ground/protocol/caller.ts";
import type { Diff, DiffQuestion } from "../../../ground/protocol/diff.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { ParsedParams } from "../../../ground/protocol/methods.ts";

type Answer = ParsedParams<"attempt.diff">;

/** A runner's open call. Its reply is a question, and the runner's next call brings the answer. */
interface Line {
  question: PromiseWithResolvers<DiffQuestion>;
  answer: PromiseWithResolvers<Answer>;
  asked: boolean;
}

/** By attempt. Only a sandbox may run git in a workspace, so the daemon has to ask the runner. */
const lines = new Map<string, Line>();

/** Takes a runner's last answer, and replies with the next question once there is one. */
export function nextQuestion(answer: Answer, { attempt = "", signal }: Caller): Promise<DiffQuestion> {
  lines.get(attempt)?.answer.resolve(answer);
  const line: Line = { question: Promise.withResolvers(), answer: Promise.withResolvers(), asked: false };
  lines.set(attempt, line);
  const hangUp = (): void => {
    if (lines.get(attempt) === line) lines.delete(attempt);
    line.question.reject(signal.reason);
    line.answer.resolve({});
  };
  signal.addEventListener("abort", hangUp);
  void line.answer.promise.then(() => signal.removeEventListener("abort", hangUp));
  return line.question.promise;
}

/** Gives undefined when the attempt has no workspace yet, or its runner has gone. */
export async function liveDiff(attempt: string, question: DiffQuestion): Promise<Diff | undefined> {
  let line = lines.get(attempt);
  for (; line?.asked; line = lines.get(attempt)) await line.answer.promise;
  if (!line) return undefined;
  line.asked = true;
  line.question.resolve(question);
  const { diff, problem } = await line.answer.promise;
  if (problem) throw new ColibriError("CONFLICT", `Its workspace could not be read just now. Try again. ${problem}`);
  return diff;
}
