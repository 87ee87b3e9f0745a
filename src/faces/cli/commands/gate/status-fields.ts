import type { Status } from "../../../../ground/protocol/methods/system.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import type { Field } from "../../layout.ts";
import { red, yellow } from "../../output.ts";

export function gateFields({ approvals, jev }: Status): Field[] {
  const model = plain(jev.model ?? "");
  const modes = { off: "none, so System 0 decides alone", shadow: `${model}, in shadow mode`, enforce: model };
  return [
    ["Jev", modes[jev.mode]],
    ["", jev.problem && red(`Not answering: ${plain(jev.problem)}`)],
    ["Approvals", approvals > 0 && yellow(`${approvals} open. See: colibri approvals`)],
  ];
}
