import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { expandHome } from "../../../../ground/config/paths.ts";
import { readPlan } from "../../../../ground/plans/read.ts";
import { ColibriError, messageOf } from "../../../../ground/protocol/errors.ts";
import { MAX_FRAME_BYTES } from "../../../../ground/protocol/frames.ts";
import type { Intake, Plan } from "../../../../ground/protocol/task.ts";
import { warn } from "../../output.ts";
import { repositoryFrom } from "../../parsers.ts";

async function textOf(file: string): Promise<string> {
  if (file !== "-" && !existsSync(file)) throw new Error("there is no such file");
  const source = file === "-" ? Bun.stdin : Bun.file(file);
  const text = file !== "-" && source.size > MAX_FRAME_BYTES ? undefined : await source.text();
  if (text === undefined || text.length > MAX_FRAME_BYTES)
    throw new Error(`a plan may take at most ${MAX_FRAME_BYTES} bytes`);
  if (/[\0\ufffd]/.test(text)) throw new Error("it is not UTF-8 text. In a spreadsheet, save it as CSV UTF-8");
  return text;
}

/** Reads a plan from a file, or from standard input for `-`. A repository's path in it starts from the file's directory. */
export async function readPlanFile(file: string, settings: Omit<Intake, "title">): Promise<Plan> {
  const text = await textOf(file).catch((error: unknown) => {
    throw new ColibriError("INVALID_PARAMS", `${file}: ${messageOf(error)}`);
  });
  const locate = (repo: string): string => repositoryFrom(dirname(file), expandHome(repo));
  const { leftOut, ...plan } = readPlan({ text, name: file === "-" ? "standard input" : file, settings, locate });
  for (const sentence of leftOut) await warn(sentence);
  return plan;
}
