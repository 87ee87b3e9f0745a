import type { Redirection } from "unbash";
import { derivedFrom, FETCHED, UNKNOWN } from "../text.ts";
import type { Shell, Streams } from "./shell.ts";
import type { ShellState } from "./state.ts";
import { Words } from "./words.ts";

/** Judges redirections apart from their command, which `body` follows with the streams that they give it. */
export function redirected(
  shell: Shell,
  redirects: readonly Redirection[],
  state: ShellState,
  outer: Streams,
  program: string,
  body: (streams: Streams) => ShellState[],
): ShellState[] {
  if (redirects.length === 0) return body(outer);
  const readers = outer.readers ?? [];
  const words = new Words(shell, state, { ...outer, readers });
  const streams = { ...outer, output: [] as string[] };
  let deliver = (text: string): void => void outer.output.push(text);
  const inputs: string[] = [];

  for (const redirect of redirects) {
    if (redirect.type === "HereDoc") {
      const { parts, text } = redirect.body;
      const quoted = redirect.delimiter?.quoted;
      inputs.push(parts ? words.joined(parts) : quoted ? text : text.replace(/\\([$`\\])|\\\n/g, "$1"));
      continue;
    }
    if (redirect.type === "HereString") {
      inputs.push(`${redirect.target ? words.text(redirect.target) : ""}\n`);
      continue;
    }
    const { operator, descriptor, target } = redirect;
    const isOutput = !descriptor || (descriptor.type === "FileDescriptor" && descriptor.value === 1);
    for (const name of target ? words.fields(target) : [UNKNOWN]) {
      const socket = /^\/dev\/(?:tcp|udp)\/([^/]*)\/(.*)/s.exec(name);
      if (socket) {
        shell.effects.reach(socket[1] ?? "", program, (Number(socket[2]) % 65536) >>> 0 || undefined);
        inputs.push(FETCHED);
        if (operator !== "<") deliver = (text) => shell.release(text);
      } else if (operator.endsWith("&") && /^(\d+-?|-)$/.test(name)) {
        if (operator === "<&") inputs.push(derivedFrom(outer.input));
        else if (isOutput && name !== "1") deliver = (text) => shell.release(text);
      } else if (operator === "<") {
        inputs.push(shell.read("read", name, state.cwd, program, outer.input));
      } else {
        if (operator === "<>") inputs.push(shell.read("read", name, state.cwd, program, outer.input));
        const paths = shell.effects.path("write", name, state.cwd, program);
        if (!isOutput || operator === "<>" || /^\/dev\/(std|tty|fd)/.test(name)) continue;
        deliver = (text) => shell.store(paths, text, operator.endsWith(">>"));
      }
    }
  }

  if (inputs.length > 0) streams.input = inputs.join("\n");
  const states = body(streams);
  const printed = streams.output.join("");
  shell.spend(printed.length + streams.input.length);
  deliver(printed);
  for (const read of readers.splice(0)) read(printed);
  return states;
}
