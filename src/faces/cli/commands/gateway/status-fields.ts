import type { Listening } from "../../../../ground/protocol/methods/gateway.ts";
import type { Status } from "../../../../ground/protocol/methods/system.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import type { Field } from "../../layout.ts";
import { red, yellow } from "../../output.ts";

export function describeListening({ url, fingerprint }: Listening): string {
  return plain(url) + (fingerprint ? `\nfingerprint ${fingerprint}` : "");
}

export function gatewayFields({ gateway, nomadProblem }: Status): Field[] {
  const { listening, problem } = gateway;
  const { paired, connected, pending } = gateway.nodes;
  const waiting = pending > 0 ? yellow(`, ${pending} waiting. See: colibri nodes pending`) : "";
  return [
    ["Gateway", problem ? red(plain(problem)) : listening && describeListening(listening)],
    ["Nodes", paired + pending > 0 && `${connected} of ${paired} connected${waiting}`],
    ["Nomad", nomadProblem && red(plain(nomadProblem))],
  ];
}
