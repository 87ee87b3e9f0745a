import { statSync } from "node:fs";
import { homedir } from "node:os";
import { familyOf, signalAll } from "../../ground/host/processes.ts";
import { ColibriError, messageOf } from "../../ground/protocol/errors.ts";
import type { CommandParams, RunReply } from "../../ground/protocol/node-commands.ts";
import { inheritedEnv } from "./environment.ts";
import { requirePermission } from "./permissions.ts";

const MAX_OUTPUT_BYTES = 200_000;
/** How long output is still read from something that the program left running. */
const LINGER_MS = 200;
/** What a caller may set. None of these changes which code runs. */
const SETTABLE = /^(LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|CI|NO_COLOR|FORCE_COLOR|COLUMNS)$/;

/** Keeps the start of a stream, and reads on so that its writer is never held up. */
function collect(stream: ReadableStream<Uint8Array>): { done: Promise<void>; take(): [text: string, cut: boolean] } {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  const read = async (): Promise<void> => {
    for await (const chunk of stream) {
      if (bytes < MAX_OUTPUT_BYTES) chunks.push(chunk);
      bytes += chunk.length;
    }
  };
  return {
    done: read(),
    take: () => [Buffer.concat(chunks).toString("utf8", 0, MAX_OUTPUT_BYTES), bytes > MAX_OUTPUT_BYTES],
  };
}

/** Runs an argv, with no shell. At its deadline or the order's, it is ended with all that it started. */
export async function systemRun(
  { command, cwd = homedir(), env = {}, timeoutMs, needsScreenRecording }: CommandParams<"system.run">,
  alsoSettable: string[],
  deadline: AbortSignal,
): Promise<RunReply> {
  const refused = Object.keys(env).filter((name) => !SETTABLE.test(name) && !alsoSettable.includes(name));
  if (refused.length > 0) {
    throw new ColibriError(
      "FORBIDDEN",
      `${refused.join(", ")} may not be set. Its owner can allow that in node.run_env.`,
    );
  }
  if (needsScreenRecording) await requirePermission("screenRecording");
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new ColibriError("NOT_FOUND", `There is no directory ${cwd}.`);
  }
  deadline.throwIfAborted();
  const child = await Promise.try(() =>
    Bun.spawn(command, { cwd, env: { ...inheritedEnv(), ...env }, stdio: ["ignore", "pipe", "pipe"], detached: true }),
  ).catch((error) => {
    throw new ColibriError("NOT_FOUND", `${command[0]} could not be started: ${messageOf(error)}`);
  });
  const timeUp = timeoutMs === undefined ? deadline : AbortSignal.any([deadline, AbortSignal.timeout(timeoutMs)]);
  const kill = (): void => signalAll(familyOf(child.pid), "SIGKILL");
  timeUp.addEventListener("abort", kill);
  const [out, err] = [collect(child.stdout), collect(child.stderr)];
  const exitCode = await child.exited;
  const timedOut = timeUp.aborted;
  timeUp.removeEventListener("abort", kill);
  await Promise.race([Promise.all([out.done, err.done]), Bun.sleep(LINGER_MS)]);
  const [[stdout, outCut], [stderr, errCut]] = [out.take(), err.take()];
  return { exitCode, success: exitCode === 0, timedOut, stdout, stderr, truncated: outCut || errCut };
}
