import { useMemo } from "preact/hooks";
import type { TranscriptEntry, TranscriptEvent } from "../../../../ground/protocol/attempt-event.ts";
import { exactLines, plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { counted } from "../../../../ground/protocol/wording.ts";
import { ENTRIES_KEPT, remarkOn, ruleBehind, Transcript, verdictWording } from "../../../dashboard/transcript.ts";
import { useSource } from "../hooks.ts";
import { Badge, Empty, Pending, Scroller, Text } from "../parts.tsx";

const UNFOLDED_LINES = 6;
const ESCAPE = "\x1b";
const COLOURS = new RegExp(`${ESCAPE}\\[[0-?]*[ -/]*[@-~]`, "g");

const callOf = ({ attempt, event }: TranscriptEntry): string | undefined =>
  "callId" in event && event.type !== "usage" ? `${attempt} ${event.callId}` : undefined;

function Output({ text, failed }: { text: string; failed?: boolean }) {
  const safe = plainLines(text.replace(COLOURS, "")).trimEnd();
  if (safe === "") return null;
  const lines = safe.split("\n").length;
  const output = <pre class={failed ? "output bad" : "output"}>{safe}</pre>;
  if (lines <= UNFOLDED_LINES && safe.length < 1000) return output;
  return (
    <details open={failed}>
      <summary>{counted(lines, "line")} of output</summary>
      {output}
    </details>
  );
}

/** One tool call, with each of the gate's verdicts on it and its result. */
function Call({ events }: { events: TranscriptEvent[] }) {
  const start = events.find((event) => event.type === "tool_start");
  const end = events.find((event) => event.type === "tool_end");
  const verdicts = events.filter((event) => event.type === "verdict");
  const last = verdicts.at(-1);
  return (
    <div class="call">
      <div class="call-head">
        <strong>{plain(start?.tool ?? "gate")}</strong>
        <code>{exactLines(start?.summary ?? "")}</code>
        {last && <Badge {...verdictWording(last.decision)} />}
      </div>
      {verdicts.some(({ decision }) => decision !== "allow") &&
        verdicts.map(({ decision, rule, reason }) => (
          <p key={decision + rule} class="verdict">
            <span class={verdictWording(decision).tone}>{verdictWording(decision).text}</span>
            {ruleBehind(rule) && (
              <>
                {" "}
                by <code>{plain(rule)}</code>
              </>
            )}
            : {plain(reason)}
          </p>
        ))}
      {end && <Output text={end.output} failed={end.failed} />}
    </div>
  );
}

function Entry({ entry, call }: { entry: TranscriptEntry; call?: TranscriptEntry[] }) {
  return useMemo(() => {
    const { event } = entry;
    if (call) return <Call events={call.map((one) => one.event)} />;
    if (event.type === "output") return <pre class="output">{plainLines(event.text.replace(COLOURS, ""))}</pre>;
    if (event.type === "prompt" || event.type === "message") {
      return (
        <div class={`said ${event.type}`}>
          <span class="who">{event.type === "prompt" ? "Prompt" : "Agent"}</span>
          <Text text={event.text} />
        </div>
      );
    }
    const remark = remarkOn(entry);
    return remark ? <p class={`remark ${remark.tone ?? ""}`}>{plain(remark.text)}</p> : null;
  }, [entry, call?.length]);
}

export function TranscriptView({ id }: { id: string }) {
  const { entries, problem } = useSource((dashboard, changed) => new Transcript(dashboard, id, changed));
  if (!entries || problem) return <Pending problem={problem} />;
  if (entries.length === 0) return <Empty title="Nothing has run yet">Each step will appear here as it happens.</Empty>;
  const calls = Map.groupBy(entries, callOf);
  calls.delete(undefined);
  return (
    <Scroller label="Transcript">
      {entries.length === ENTRIES_KEPT && <p class="remark quiet">For what came before: colibri logs {id}</p>}
      {entries.map((entry) => {
        const call = calls.get(callOf(entry));
        // The daemon records a verdict at once, so it may come ahead of what the runner reports.
        const first = call?.find(({ event }) => event.type === "tool_start") ?? call?.[0] ?? entry;
        return entry === first && <Entry key={entry.no} entry={entry} call={call} />;
      })}
    </Scroller>
  );
}
