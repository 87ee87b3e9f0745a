import { useLayoutEffect, useRef } from "preact/hooks";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import type { Desk } from "../../../dashboard/desk.ts";
import { DESK_GROUPS, type DeskEntry } from "../../../dashboard/desk-queue.ts";
import { OUTCOMES, repoName } from "../../../dashboard/desk-wording.ts";
import { Bar } from "../parts.tsx";

function Entry({ entry: { task, outcome }, desk }: { entry: DeskEntry; desk: Desk }) {
  const { id, title, repo, changes, reason, notReady } = task;
  const why = (reason ?? notReady?.reason)?.replaceAll("_", " ");
  const facts = [repo && repoName(repo), why, changes?.files && `+${changes.insertions} −${changes.deletions}`];
  const { text, tone = "quiet" } = outcome ? OUTCOMES[outcome] : { text: facts.filter(Boolean).join(" · ") };
  return (
    <li>
      <a
        href={`#/review?task=${id}`}
        class={outcome && "decided"}
        aria-current={id === desk.id}
        onClick={(event) => {
          if (event.ctrlKey || event.metaKey || event.shiftKey) return;
          event.preventDefault();
          desk.go(id);
        }}
      >
        <span>{plain(title)}</span>
        <small class={tone}>{plain(text)}</small>
      </a>
    </li>
  );
}

export function Queue({ desk }: { desk: Desk }) {
  const { entries, open, id } = desk;
  const list = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const [box, entry] = [list.current, list.current?.querySelector<HTMLElement>("[aria-current=true]")];
    if (box && entry) box.scrollTop = entry.offsetTop - box.clientHeight / 2;
  }, [id]);
  const done = entries.length - open.length;
  return (
    <nav class="queue" aria-label="Queue" ref={list}>
      <div class="queue-head">
        <strong>{open.length} left</strong> <span class="meta">{done} done</span>
        <Bar share={done / (entries.length || 1)} />
      </div>
      {[...Map.groupBy(entries, ({ group }) => group)].map(([group, within]) => (
        <div key={group}>
          <p class="queue-group">{DESK_GROUPS[group]}</p>
          <ul>
            {within.map((entry) => (
              <Entry key={entry.task.id} entry={entry} desk={desk} />
            ))}
          </ul>
        </div>
      ))}
    </nav>
  );
}
