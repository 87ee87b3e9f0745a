import type { Status } from "../../../protocol/methods/system.ts";
import type { Field } from "../../layout.ts";

export function costFields(status: Status): Field[] {
  return [["Cost mode", status.costMode]];
}
