import type { Status } from "../../../protocol/methods/system.ts";
import { plain } from "../../../protocol/plain-text.ts";
import type { Field } from "../../layout.ts";
import { yellow } from "../../output.ts";

export function pauseFields({ pauses }: Status): Field[] {
  return [["Paused", pauses.map(({ detail }) => yellow(plain(detail))).join("\n")]];
}
