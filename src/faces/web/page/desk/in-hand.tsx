import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import type { Desk } from "../../../dashboard/desk.ts";
import { NO_COMMENT } from "../../../dashboard/desk-actions.ts";
import { badgeOf, factsOf } from "../../../dashboard/desk-wording.ts";
import type { CommentPlace } from "../../../dashboard/diff/reader.ts";
import type { OpenTask } from "../../../dashboard/queries.ts";
import { whyOf } from "../../../dashboard/wording.ts";
import { HeldCall } from "../acting.tsx";
import { type FileFeeds, useTaskDiff } from "../diff/task-diff.tsx";
import { useOverview, useSession, useShortcuts } from "../hooks.ts";
import { Badge, Choice, Notice, taskHref } from "../parts.tsx";
import { TranscriptView } from "../views/transcript.tsx";
import { Brief } from "./brief.tsx";
import { Candidates } from "./candidates.tsx";

type Part = "Changes" | "Transcript" | "Candidates";

/** One revision of the task in hand: why it is here, what is known of it, and its diff. */
export function InHand({ desk, task, feeds }: { desk: Desk; task: OpenTask; feeds: FileFeeds }) {
  const { id, title, repo, changes, candidates } = task;
  const { reader, view } = useTaskDiff(task, feeds, desk.nearby);
  const parts: Part[] = [
    ...(repo ? ["Changes" as const] : []),
    "Transcript",
    ...(candidates ? ["Candidates" as const] : []),
  ];
  const [part, setPart] = useState<Part>(changes?.files ? "Changes" : "Transcript");
  const toggle = (other: Part) => (): void =>
    setPart((part !== other && parts.includes(other) ? other : parts[0]) ?? part);
  const { begin } = useSession();
  const takesComments = part === "Changes" && reader.commentable && reader.files.length > 0;
  useShortcuts({
    T: toggle("Transcript"),
    V: toggle("Candidates"),
    ".": () => desk.showNewer(),
    a: takesComments ? undefined : () => void begin(NO_COMMENT),
  });
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    scrollTo(0, 0);
    heading.current?.focus({ preventScroll: true });
  }, []);

  const approval = useOverview().approvals?.find(({ taskId }) => taskId === id);
  const outcome = desk.entry?.outcome;
  const why = whyOf(task);
  const show = (place: CommentPlace): void => {
    setPart("Changes");
    void reader.show(place);
  };
  return (
    <article class="in-hand" data-task={id}>
      <header>
        <h1 ref={heading} tabIndex={-1}>
          <a href={taskHref(id)}>{plain(title)}</a>
        </h1>
        <p class="meta">
          <Badge {...badgeOf(task, outcome)} /> {plain(factsOf(task))}
        </p>
      </header>
      {desk.newer !== undefined && (
        <p class="notice warning" role="alert">
          Revision {desk.newer} has come since you opened this one.{" "}
          <button type="button" aria-keyshortcuts="." onClick={() => desk.showNewer()}>
            Show it
          </button>
        </p>
      )}
      {approval ? (
        <div class="card approval">
          <HeldCall approval={approval} />
        </div>
      ) : (
        why && <Notice text={why} tone={badgeOf(task).tone === "bad" ? "bad" : outcome ? "quiet" : "warning"} />
      )}
      {task.cause && (
        <p class="meta">
          Because of <a href={`#/review?task=${task.cause.id}`}>{plain(task.cause.title)}</a>
        </p>
      )}
      <Brief task={task} show={show} />
      {parts.length > 1 && (
        <Choice label="Part" options={parts.map((one) => [one, one])} value={part} choose={setPart} />
      )}
      {part === "Changes" ? view : part === "Transcript" ? <TranscriptView id={id} /> : <Candidates id={id} />}
    </article>
  );
}
