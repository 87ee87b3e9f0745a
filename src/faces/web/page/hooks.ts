import { createContext } from "preact";
import { useContext, useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Approval } from "../../../ground/protocol/methods/gate.ts";
import type { Status } from "../../../ground/protocol/methods/system.ts";
import type { Pane } from "../../../ground/protocol/pane.ts";
import type { ActionResult, Offered } from "../../dashboard/action.ts";
import type { Dashboard } from "../../dashboard/dashboard.ts";
import { Feed, type Query } from "../../dashboard/feed.ts";

const FRAME_MS = 16;

/** What stays the same while the page is open. */
export interface PageScope {
  dashboard: Dashboard;
  scopes: string[];
  /** Shows the action's form, or runs one that has none. It gives what came of it, or nothing if the form is left. */
  begin(action: Offered): Promise<ActionResult | undefined>;
}

/** What every view may show. */
interface Overview {
  status?: Status;
  panes?: Pane[];
  approvals?: Approval[];
}

export const PageContext = createContext<PageScope>(undefined as never);
export const OverviewContext = createContext<Overview>({});

export const useSession = (): PageScope => useContext(PageContext);
export const useOverview = (): Overview => useContext(OverviewContext);

/** Gives a function that draws the component again. A burst of calls shares one drawing, in a hidden tab too. */
export function useRedraw(): () => void {
  const [, setCount] = useState(0);
  return useMemo(() => {
    let due = false;
    return () => {
      if (due) return;
      due = true;
      setTimeout(() => {
        due = false;
        setCount((count) => count + 1);
      }, FRAME_MS);
    };
  }, []);
}

/** Holds something that follows the daemon for as long as the component is on the page. */
export function useSource<Source extends { stop(): void }>(
  make: (dashboard: Dashboard, changed: () => void) => Source,
): Source {
  const { dashboard } = useSession();
  const redraw = useRedraw();
  const [source] = useState(() => make(dashboard, redraw));
  useLayoutEffect(() => () => source.stop(), [source]);
  return source;
}

export function useFeed<Value>(query: Query<Value>): Feed<Value> {
  const feed = useSource((dashboard, changed) => new Feed(dashboard, query, changed));
  feed.ask(query);
  return feed;
}

/** Keys that work while nothing is being typed. */
export function useShortcuts(shortcuts: Record<string, ((event: KeyboardEvent) => void) | undefined>): void {
  useLayoutEffect(() => {
    const press = (event: KeyboardEvent): void => {
      const typing = (event.target as Element).closest("input, textarea, select, dialog");
      const isOthers = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
      if (typing || isOthers || !shortcuts[event.key]) return;
      event.preventDefault();
      shortcuts[event.key]?.(event);
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
}
