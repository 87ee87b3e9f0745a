import type { Status } from "../../../protocol/methods/system.ts";
import type { Field } from "../../layout.ts";

export function gatewayFields(_status: Status): Field[] {
  return [];
}
