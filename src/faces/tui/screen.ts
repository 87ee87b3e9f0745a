import type { Approval } from "../../ground/protocol/methods/gate.ts";
import type { Status } from "../../ground/protocol/methods/system.ts";
import type { Pane } from "../../ground/protocol/pane.ts";
import type { Offered } from "../dashboard/action.ts";
import type { Dashboard } from "../dashboard/dashboard.ts";
import type { DeskNotes } from "../dashboard/desk-notes.ts";
import type { Feed } from "../dashboard/feed.ts";
import type { Phrase } from "../dashboard/wording.ts";

export type Hint = [key: string, label: string];

/** What fills the space between the header and the hints. */
export interface Screen {
  render(width: number, height: number): string[];
  /** `key` is the name of the key in `data`. It gives false for a key that means nothing here. */
  press(key: string, data: string): boolean;
  /** The keys to show, most useful first. `actions` are those of its own actions. */
  hints(actions: Hint[]): Hint[];
  actions?(): Offered[];
  /** Its own keys, as the two columns of the help. A line is a heading, or keys and their meaning around a bar. */
  help?: [string, string];
  stop?(): void;
}

/** What the screens share. */
export interface AppShell {
  dashboard: Dashboard;
  status: Feed<Status>;
  panes: Feed<Pane[]>;
  approvals: Feed<Approval[]>;
  notes: DeskNotes;
  redraw(): void;
  /** Shows a message until the next key. */
  say(message: Phrase): void;
  /** The time from or until `at` in words. The screen is drawn again when they may have changed. */
  distance(at: number): string;
  /** Shows a task, or an agent in herdr. */
  open(id: string): void;
  /** Asks what an action needs, and runs it. */
  begin(action: Offered): void;
  /** Puts a screen on top. */
  push(screen: Screen): void;
  /** Leaves the screen that is on top. */
  back(): void;
}
