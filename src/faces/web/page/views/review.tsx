import { useLayoutEffect, useState } from "preact/hooks";
import { Desk } from "../../../dashboard/desk.ts";
import { sittingSummary } from "../../../dashboard/desk-wording.ts";
import { setParams, useParam } from "../address.ts";
import { DeskBar } from "../desk/bar.tsx";
import { InHand } from "../desk/in-hand.tsx";
import { Queue } from "../desk/queue.tsx";
import { useFileFeeds } from "../diff/task-diff.tsx";
import { notes, usePreference, useRepaint } from "../diff/watching.ts";
import { useSession, useShortcuts } from "../hooks.ts";
import { Notice, Page, Pending } from "../parts.tsx";
import { Targets } from "./staging.tsx";

const ROOM_FOR_QUEUE_PX = 1100;

/** A look at another page does not end the sitting, so its decisions can still be undone. */
let sitting: Desk | undefined;

/** The desk, with the task in hand kept in the address. */
function useDesk(): Desk {
  const { dashboard } = useSession();
  const repaint = useRepaint();
  const [asked] = useParam("task");
  const [desk] = useState(() => new Desk(dashboard, notes, repaint, sitting));
  sitting = desk;
  useLayoutEffect(() => () => desk.stop(), [desk]);
  useLayoutEffect(() => desk.go(asked || undefined), [desk, asked]);
  useLayoutEffect(() => setParams({ task: desk.id }), [desk.id]);
  return desk;
}

function Cleared({ desk }: { desk: Desk }) {
  useLayoutEffect(() => scrollTo(0, 0), []);
  return (
    <div class="in-hand">
      <Page {...sittingSummary(desk)}>
        <Targets />
      </Page>
    </div>
  );
}

export function ReviewView() {
  const desk = useDesk();
  const feeds = useFileFeeds();
  const hasRoom = innerWidth >= ROOM_FOR_QUEUE_PX;
  const [prefersQueue, setPrefersQueue] = usePreference("queue", true);
  const [asksForQueue, setAsksForQueue] = useState(false);
  const [queued, setQueued] = hasRoom ? [prefersQueue, setPrefersQueue] : [asksForQueue, setAsksForQueue];
  useLayoutEffect(() => setAsksForQueue(false), [desk.id]);
  useShortcuts({ j: () => desk.step(1), k: () => desk.step(-1), q: () => setQueued(!queued) });

  const { id, shown, entries, report, problem } = desk;
  const place = entries.findIndex(({ task }) => task.id === id) + 1;
  const cleared = report && id === undefined && <Cleared desk={desk} />;
  return (
    <div class="desk">
      {entries.length > 0 && queued && <Queue desk={desk} />}
      <div class="desk-main">
        {entries.length > 0 && (
          <div class="desk-place">
            <button type="button" class="small" aria-expanded={queued} onClick={() => setQueued(!queued)}>
              Queue
            </button>
            <span class="meta">{place > 0 && `${place} of ${entries.length}`}</span>
            <button type="button" class="small" aria-keyshortcuts="k" onClick={() => desk.step(-1)}>
              Previous
            </button>
            <button type="button" class="small" aria-keyshortcuts="j" onClick={() => desk.step(1)}>
              Next
            </button>
          </div>
        )}
        {report?.more && (
          <Notice text="Only the newest tasks are listed. Others follow as you clear these." tone="quiet" />
        )}
        {shown ? (
          <InHand key={`${shown.id} ${shown.revision?.number}`} desk={desk} task={shown} feeds={feeds} />
        ) : (
          cleared || <Pending problem={problem} />
        )}
        <DeskBar desk={desk} />
      </div>
    </div>
  );
}
