import { Input } from "@earendil-works/pi-tui";
import { matcherFor } from "../../ground/protocol/matching.ts";
import { dim, red } from "../cli/output.ts";
import type { Offered } from "../dashboard/action.ts";
import { Feed } from "../dashboard/feed.ts";
import { moved } from "./pager.ts";
import type { AppShell, Hint, Screen } from "./screen.ts";
import { tableLines } from "./table.ts";
import type { Row, Tab } from "./tabs/tab.ts";
import { fill, rule, spread, wrap, wrapPhrase } from "./text.ts";

const ABOUT_LINES = 3;

/** A tab's rows, with a selection that stays on its row as they change, a search and the attention filter. */
export class Listing implements Screen {
  readonly tab: Tab;
  private readonly shell: AppShell;
  private readonly feed?: Feed<unknown>;
  private readonly search = new Input({ prompt: " / " });
  private onlyAttention = false;
  private pages = 1;
  /** As of the last key or drawing, so that an event cannot slip another row under a key. */
  private rows: Row[] = [];
  /** Unset until the operator chooses, so that the most urgent row is the selected one. */
  private chosenId?: string;
  private place = 0;
  private top = 0;
  private room = 1;

  constructor(shell: AppShell, tab: Tab) {
    this.shell = shell;
    this.tab = tab;
    this.feed = tab.query && new Feed(shell.dashboard, tab.query("", this.pages), shell.redraw);
    this.update();
  }

  get selected(): Row | undefined {
    return this.rows[this.place];
  }

  /** The row that a key acts on. There is none while the rows on show are those of an earlier search. */
  private get target(): Row | undefined {
    return this.feed?.current === false ? undefined : this.selected;
  }

  /** Selects a row, and drops a search that could hide it. */
  reveal(id: string): void {
    this.search.setValue("");
    this.chosenId = id;
    this.update();
  }

  render(width: number, height: number): string[] {
    const rows = this.update();
    const above = [...this.filterLines(width), ...(this.tab.heading?.(this.shell, rows && this.feed?.value) ?? [])];
    const problem = this.feed?.problem;
    if (problem) above.push(...wrap(problem, width, " ").map(red));
    if (problem && !rows) return above;
    if (!rows?.length) {
      const filtered = this.onlyAttention || this.search.getValue() !== "";
      return [...above, "", dim(`   ${rows ? (filtered ? "Nothing matches." : this.tab.empty) : "Loading…"}`)];
    }
    const below = this.aboutLines(width, height);
    this.room = Math.max(height - above.length - below.length - 1, 1);
    this.top = Math.max(0, this.place - this.room + 1, Math.min(this.top, this.place, rows.length - this.room));
    const shown = rows.slice(this.top, this.top + this.room);
    return [
      ...above,
      ...fill(tableLines(this.tab.columns, rows, shown, this.selected, width), this.room + 1),
      ...below,
    ];
  }

  press(key: string, data: string): boolean {
    const to = moved(key, this.place, this.rows.length, this.room);
    if (this.search.focused) this.type(key, data);
    else if (to !== undefined) {
      this.choose(to);
      if (to === this.rows.length - 1) this.pages++;
    } else if (key === "/") this.search.focused = true;
    else if (key === "a") this.onlyAttention = !this.onlyAttention;
    else if (key === "enter" && this.target?.opens) this.shell.open(this.target.opens);
    else if (key === "escape") {
      this.search.setValue("");
      this.onlyAttention = false;
    } else if (this.tab.press?.(key)) {
      this.place = 0;
      this.chosenId = undefined;
    } else return false;
    if (this.tab.query) this.feed?.ask(this.tab.query(this.search.getValue(), this.pages));
    // Over a slow link, several keys arrive before the next drawing.
    this.update();
    return true;
  }

  hints(actions: Hint[]): Hint[] {
    const open: Hint[] = this.selected?.opens ? [["enter", "open"]] : [];
    if (!this.search.focused)
      return [...open, ...(this.tab.hints ?? []), ...actions, ["c", "new task"], ["/", "search"]];
    return [
      ["enter", "keep"],
      ["esc", "clear"],
    ];
  }

  actions(): Offered[] {
    return this.search.focused ? [] : [...(this.target?.actions?.() ?? []), ...(this.tab.actions?.(this.shell) ?? [])];
  }

  stop(): void {
    this.feed?.stop();
  }

  /** Takes the rows as they are now, and keeps the selection on its own. */
  private update(): Row[] | undefined {
    const rows = this.currentRows();
    this.rows = rows ?? [];
    const found = this.rows.findIndex(({ id }) => id === this.chosenId);
    if (this.chosenId !== undefined) this.choose(found < 0 ? Math.min(this.place, this.rows.length - 1) : found);
    return rows;
  }

  private choose(place: number): void {
    this.place = Math.max(place, 0);
    this.chosenId = this.selected?.id;
  }

  private type(key: string, data: string): void {
    if (key === "escape") this.search.setValue("");
    if (key === "enter" || key === "escape") {
      this.search.focused = false;
      return;
    }
    this.search.handleInput(data);
    this.chosenId = undefined;
    this.place = 0;
    this.pages = 1;
  }

  private currentRows(): Row[] | undefined {
    // An answer for another of the tab's views would not fit its columns.
    if (this.feed && (this.feed.value === undefined || (this.tab.press && !this.feed.current && this.place === 0)))
      return undefined;
    const search = this.tab.searches ? "" : this.search.getValue();
    const matches = matcherFor(search);
    return this.tab
      .rows(this.shell, this.feed?.value)
      ?.filter(({ needsAttention }) => needsAttention || !this.onlyAttention)
      .filter(({ id, cells }) => search === "" || matches([id, ...cells.map(({ text }) => text)].join(" ")));
  }

  private filterLines(width: number): string[] {
    const filter = this.onlyAttention ? "only those that need you (a) " : "";
    const searching = this.search.focused || this.search.getValue() !== "";
    const search = searching ? (this.search.render(Math.max(width - filter.length, 8))[0] ?? "") : "";
    return search || filter ? [search ? search + dim(filter) : spread("", dim(filter), width)] : [];
  }

  private aboutLines(width: number, height: number): string[] {
    const position = ` ${this.place + 1} of ${this.rows.length} ─`;
    const divider = rule(Math.max(width - position.length, 0)) + dim(position);
    if (!this.selected?.about || height < 4 * ABOUT_LINES) return [divider];
    const parts = this.selected.about().flatMap((phrase) => (phrase ? [wrapPhrase(phrase, width - 2)] : []));
    // Every part gets a line, and the last one all that are left.
    const lines = parts.flatMap((part, index) => (index < parts.length - 1 && part.length > 1 ? `${part[0]}…` : part));
    return [divider, ...fill(lines, ABOUT_LINES).map((line) => ` ${line}`)];
  }
}
