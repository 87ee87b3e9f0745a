import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Result } from "../../../../ground/protocol/methods.ts";
import type { Task } from "../../../../ground/protocol/task.ts";
import { hasAgent } from "../../../dashboard/actions.ts";
import type { DiffReader } from "../../../dashboard/diff/reader.ts";
import { comparedIn, filesQuery } from "../../../dashboard/diff-query.ts";
import type { Query } from "../../../dashboard/feed.ts";
import { Feeds } from "../../../dashboard/feeds.ts";
import { NO_DIFF } from "../../../dashboard/wording.ts";
import { useSession, useShortcuts, useSource } from "../hooks.ts";
import { Choice, Empty, Pending } from "../parts.tsx";
import { DiffView, Strays, useBannerHeight, useReader } from "./diff.tsx";
import { studyTop } from "./files.tsx";
import { notes, useRepaint } from "./watching.ts";

/** Getting the next diffs ready waits until this one has been painted. */
const AHEAD_AFTER_MS = 100;

export type FileFeeds = Feeds<Result<"task.files">>;

export const useFileFeeds = (): FileFeeds => useSource((dashboard, changed) => new Feeds(dashboard, changed));

const queriesFor = (task?: Task, onlyNew?: boolean): Query<Result<"task.files">>[] =>
  task?.repo === undefined ? [] : [filesQuery(task, comparedIn(notes, task, onlyNew))];

/**
 * Gives the task as it was drawn for as long as a comment is being written on its diff. Another diff would take the box
 * away, and the rest of the sentence would be taken for keys that accept and reject.
 */
function useHeldWhileWriting(newest: Task, drawn?: { task: Task; reader: DiffReader }): Task {
  const repaint = useRepaint();
  const holder = drawn?.task !== newest && drawn?.task.id === newest.id && drawn.reader.writing ? drawn : undefined;
  useLayoutEffect(() => {
    holder?.reader.watchers.add(repaint);
    return () => void holder?.reader.watchers.delete(repaint);
  }, [holder?.reader, repaint]);
  return holder?.task ?? newest;
}

/** A task's diff, and its reader. `feeds` also get the diffs of the tasks in `soon` ready. */
export function useTaskDiff(
  newest: Task,
  feeds: FileFeeds,
  soon: Task[] = [],
): { reader: DiffReader; view: ComponentChildren } {
  const { scopes } = useSession();
  const [onlyNew, setOnlyNew] = useState<boolean>();
  const drawn = useRef<{ task: Task; reader: DiffReader }>(undefined);
  const task = useHeldWhileWriting(newest, drawn.current);
  const { last, ...compared } = comparedIn(notes, task, onlyNew);
  const own = queriesFor(task, onlyNew);
  const { value, problem } = (own[0] && feeds.add(own[0])) ?? {};
  const ahead = soon.flatMap((other) => queriesFor(other));
  const answers = ahead.map((query) => feeds.of(query)?.value);
  useEffect(() => {
    const timer = setTimeout(() => {
      feeds.keep([...own, ...ahead]);
      for (const answer of answers) studyTop(answer?.files ?? []);
    }, AHEAD_AFTER_MS);
    return () => clearTimeout(timer);
  }, [[...own, ...ahead].map(({ key }) => key).join(), answers.filter(Boolean).length]);
  const reader = useReader(task.id, compared, value, {
    commentable: hasAgent(task) && scopes.includes("write"),
    findings: compared.revision === undefined ? undefined : task.revision?.review?.findings,
  });
  drawn.current = { task, reader };
  const isPart = compared.since !== undefined;
  useBannerHeight();
  useShortcuts({ i: last === undefined ? undefined : () => setOnlyNew(!isPart) });

  const options: [boolean, string][] = [
    [true, `Since revision ${last}`],
    [false, "Whole change"],
  ];
  const tools = last !== undefined && (
    <Choice label="Changes shown" options={options} value={isPart} choose={setOnlyNew} />
  );
  if (!value) return { reader, view: <Pending problem={problem} /> };
  if (value.files.length === 0 && !isPart) {
    const why = compared.revision === undefined ? NO_DIFF : "It changed no file.";
    return {
      reader,
      view: (
        <>
          <Strays reader={reader} />
          <Empty title="No changes to show">{why}</Empty>
        </>
      ),
    };
  }
  const view = (
    <>
      <DiffView key={compared.since} reader={reader} truncated={value.truncated} tools={tools} />
      {value.files.length === 0 && <Empty title={`Nothing has changed since revision ${last}`} />}
    </>
  );
  return { reader, view };
}
