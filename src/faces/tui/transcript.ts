import type { TranscriptEntry } from "../../ground/protocol/attempt-event.ts";
import { clipEnd } from "../../ground/protocol/clip.ts";
import { plain } from "../../ground/protocol/plain-text.ts";
import { bold, cyan, dim, red } from "../cli/output.ts";
import { remarkOn, ruleBehind, verdictWording } from "../dashboard/transcript.ts";
import { toned, wrap } from "./text.ts";

const TOOL_OUTPUT_LINES = 6;

function excerpt(output: string): string {
  const lines = output.trimEnd().split("\n");
  const shown = lines.slice(0, TOOL_OUTPUT_LINES).map((line) => clipEnd(line, 200));
  return [...shown, ...(lines.length > shown.length ? [`… ${lines.length - shown.length} more lines`] : [])].join("\n");
}

/** The lines of one entry. Those of an agent or a program are set in, so none can pass for one of Colibri's own. */
export function entryLines(entry: TranscriptEntry, width = Infinity): string[] {
  const { event } = entry;
  const quoted = (text: string, margin: string): string[] =>
    wrap(Bun.stripANSI(text).replace(/\n$/, ""), width, margin);
  const hanging = (text: string): string[] => wrap(plain(text), width, "  ").map((line, i) => line.slice(i ? 0 : 2));
  switch (event.type) {
    case "prompt":
      return quoted(event.text, "> ").map(dim);
    case "message":
    case "output":
      return quoted(event.text, "  ");
    case "tool_start": {
      const name = `• ${plain(event.tool)}`;
      const [first = "", ...rest] = hanging(`${name} ${clipEnd(event.summary, 300)}`);
      return [cyan(first.slice(0, name.length)) + first.slice(name.length), ...rest];
    }
    case "tool_end":
      return event.output.trim() === "" ? [] : quoted(excerpt(event.output), "    ").map(event.failed ? red : dim);
    case "verdict": {
      const { text, tone } = verdictWording(event.decision);
      const by = ruleBehind(event.rule) ? ` by ${event.rule}` : "";
      const lines = event.decision === "allow" ? [] : hanging(`Gate: ${text}${by}. ${event.reason}`);
      return lines.map((line) => toned(tone, line));
    }
    default: {
      const remark = remarkOn(entry);
      return remark ? hanging(remark.text).map((line) => (remark.tone ? toned(remark.tone, line) : bold(line))) : [];
    }
  }
}
