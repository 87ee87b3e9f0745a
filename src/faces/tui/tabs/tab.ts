import type { Offered } from "../../dashboard/action.ts";
import type { Query } from "../../dashboard/feed.ts";
import type { Phrase } from "../../dashboard/wording.ts";
import type { AppShell, Hint } from "../screen.ts";

export interface Column {
  title: string;
  /** The most that it takes. It is as wide as its widest cell, up to this. */
  width?: number;
  /** In place of a width: its share of what the other columns leave. What it does not need goes to the last such. */
  share?: number;
  right?: boolean;
  /** It is left out of a terminal that is narrower than this. */
  from?: number;
}

export interface Row {
  id: string;
  cells: Phrase[];
  needsAttention?: boolean;
  /** Shown under the list while the row is selected. */
  about?(): (Phrase | undefined)[];
  actions?(): Offered[];
  /** The task or pane that Enter opens. */
  opens?: string;
}

/** One list of the dashboard. */
export interface Tab<Value = unknown> {
  name: string;
  columns: Column[];
  /** What to say when there are no rows. */
  empty: string;
  /** Its own query, if the shell's are not enough. `pages` grows when the selection reaches the end. */
  query?(search: string, pages: number): Query<Value>;
  /** The query does the searching. */
  searches?: boolean;
  rows(shell: AppShell, value: Value): Row[] | undefined;
  /** Lines above the rows. */
  heading?(shell: AppShell, value?: Value): string[];
  /** What can be done whichever row is selected. */
  actions?(shell: AppShell): Offered[];
  /** Takes a key of its own, which changes what it asks for. */
  press?(key: string): boolean;
  hints?: Hint[];
}
