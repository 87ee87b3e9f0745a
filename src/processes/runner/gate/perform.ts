import { lstatSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expandHome } from "../../../ground/config/paths.ts";
import { Turns } from "../../../ground/host/turns.ts";
import { WORK_REF } from "../../../ground/protocol/attempt-spec.ts";
import { clipEnd, clipStart } from "../../../ground/protocol/clip.ts";
import type { Ask, Opening, Performed, Push } from "../../../ground/protocol/methods/gate.ts";
import type { Attempt } from "../attempt.ts";
import type { Box, StartOptions } from "../box.ts";
import { pushesCopies } from "../workspace/copies.ts";
import { useFileTool } from "./file-tools.ts";
import { hostPathsOf, withOpening } from "./opening.ts";
import { agentTemp } from "./questions.ts";

const OUTPUT_LENGTH = 24_000;
const DEADLINE_MS = 30 * 60_000;

const MAKE_OUTBOX = `git init --quiet --bare --template= --object-format="$(git rev-parse --show-object-format)" "$1" &&
  echo "$PWD/.git/objects" > "$1/objects/info/alternates" && { ! [ -e .git/shallow ] || cp .git/shallow "$1"; }`;

/** Exits 3 when nothing was pushed. */
const BUNDLE_OUTBOX = `cd "$1" && pushed=$(git for-each-ref --count=1 --format='%(objectname)' refs/heads) || exit
  [ -n "$pushed" ] || exit 3
  git update-ref ${WORK_REF} "$pushed" && git bundle create --quiet "$1.bundle" ${WORK_REF} "^$2"`;

async function runOnce(attempt: Attempt, box: Box, argv: string[], options: StartOptions): Promise<Performed> {
  const signal = AbortSignal.any([attempt.signal, AbortSignal.timeout(DEADLINE_MS)]);
  const child = box.start(argv, { signal, ...options });
  let output = "";
  const gather = async (stream: ReadableStream<Uint8Array>): Promise<void> => {
    const decoder = new TextDecoder();
    for await (const chunk of stream)
      output = clipStart(output + decoder.decode(chunk, { stream: true }), OUTPUT_LENGTH);
  };
  const [exitCode] = await Promise.all([child.exited, gather(child.stdout), gather(child.stderr)]);
  return { exitCode, output };
}

/** Git settings under which a push to this remote lands in the outbox. */
function divertedTo(outbox: string, { remote }: Push): Record<string, string> {
  const settings = [
    [`remote.${remote}.url`, outbox],
    [`remote.${remote}.pushurl`, outbox],
    ["remote.pushDefault", remote],
    ["push.default", "current"],
  ];
  const numbered = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return { GIT_CONFIG_COUNT: String(settings.length), ...Object.fromEntries(numbered) };
}

/**
 * The command runs whole, however it is spelled, with its push caught in a repository in its temp space. What
 * arrived there leaves the sandbox as a bundle, like all work, and the daemon pushes that.
 */
async function runWithPush(
  attempt: Attempt,
  box: Box,
  argv: string[],
  options: StartOptions,
  push: Push,
  ask: number,
): Promise<Performed> {
  const { directory, daemon, spec } = attempt;
  const temp = options.temp ?? mkdtempSync(`${directory.temp}/`);
  const name = `colibri-push-${ask}.git`;
  const outbox = join(box.relocates ? box.places.temp : temp, name);
  const helper = (script: string): Promise<Performed> =>
    runOnce(attempt, box, ["/bin/sh", "-c", script, "sh", outbox, spec.repo?.base ?? ""], { temp, offline: true });

  const made = await helper(MAKE_OUTBOX);
  if (made.exitCode !== 0) return made;
  const ran = await runOnce(attempt, box, argv, {
    ...options,
    temp,
    env: { ...options.env, ...divertedTo(outbox, push) },
  });
  const bundled = await helper(BUNDLE_OUTBOX);
  if (bundled.exitCode === 3) return ran;
  if (bundled.exitCode !== 0)
    return { exitCode: 1, output: `Nothing was pushed. Are there new commits? ${bundled.output}` };
  if (await pushesCopies(attempt, box, outbox, temp))
    return {
      exitCode: 1,
      output:
        "Nothing was pushed: the commits hold a copied file such as .env, or a secret from a copied or encrypted file.",
    };

  const bundle = `${directory.bundle}.push`;
  renameSync(join(temp, `${name}.bundle`), bundle);
  try {
    // Checked only once it is out of the agent's reach.
    if (!lstatSync(bundle).isFile()) throw new Error("The bundle is not a file.");
    const pushed = await daemon.call("gate.push", { ask });
    const heading = `Colibri then pushed it to ${push.branch} on ${push.remote}${pushed.exitCode ? ", which failed" : ""}:`;
    return { exitCode: pushed.exitCode || ran.exitCode, output: `${ran.output}\n${heading}\n${pushed.output}` };
  } finally {
    rmSync(bundle, { force: true, recursive: true });
  }
}

const turns = new Turns();

/** Carries out an allowed call that cannot work in its agent's sandbox. Gives nothing when it can, and is left to. */
export async function perform(
  attempt: Attempt,
  box: Box,
  call: Ask,
  opening: Opening,
  ask: number,
): Promise<Performed | undefined> {
  const { push } = opening;
  const [target] = box.confinement === "none" ? [] : [...opening.write, ...opening.replace, ...opening.read];
  if (target === undefined && !push) return undefined;
  const tool = call.tool.toLowerCase();
  if (tool !== "bash") {
    hostPathsOf(attempt, target ?? "");
    return { exitCode: 0, output: clipEnd(useFileTool(tool, call.input, expandHome(target ?? "")), OUTPUT_LENGTH) };
  }
  const argv = [
    "/bin/sh",
    "-c",
    'cd "$1" && exec "$2" -c "$3"',
    "sh",
    call.cwd ?? box.cwd,
    box.shell,
    String(call.input.command),
  ];
  const runOpened = (): Promise<Performed> =>
    withOpening(attempt, box, opening, (opened) => {
      // Where the loopback is the host's, the agent's relay holds the ports already.
      const offline = box.confinement === "none" || box.confinement === "seatbelt";
      const options = { ...opened, temp: agentTemp(box), offline, noServices: true };
      return push ? runWithPush(attempt, box, argv, options, push, ask) : runOnce(attempt, box, argv, options);
    });
  // Two at once could bring back each other's files, and pushes share one place for their bundle.
  return turns.take(runOpened);
}
