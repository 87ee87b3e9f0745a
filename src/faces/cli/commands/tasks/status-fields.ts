import type { Status } from "../../../../ground/protocol/methods/system.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import type { Field } from "../../layout.ts";
import { yellow } from "../../output.ts";

export function pauseFields({ pauses }: Status): Field[] {
  return [["Paused", pauses.map(({ detail }) => yellow(plain(detail))).join("\n")]];
}
