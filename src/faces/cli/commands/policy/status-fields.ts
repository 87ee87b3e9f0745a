import type { Status } from "../../../../ground/protocol/methods/system.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import type { Field } from "../../layout.ts";
import { red } from "../../output.ts";

export function policyFields({ policy: { hash, files, problem } }: Status): Field[] {
  const inForce = `${plain(["built-in", ...files].join(", "))} (${hash})`;
  return [["Policy", problem ? `${inForce}\n${red("Not reloaded")}: ${plain(problem)}` : inForce]];
}
