import type { Listening } from "../../../protocol/methods/gateway.ts";
import type { Status } from "../../../protocol/methods/system.ts";
import { plain } from "../../../protocol/plain-text.ts";
import type { Field } from "../../layout.ts";
import { red } from "../../output.ts";

export function describeListening({ url, fingerprint }: Listening): string {
  return plain(url) + (fingerprint ? `\nfingerprint ${fingerprint}` : "");
}

export function gatewayFields({ gateway }: Status): Field[] {
  const { listening, problem } = gateway;
  return [["Gateway", problem ? red(plain(problem)) : listening && describeListening(listening)]];
}
