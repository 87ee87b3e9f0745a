import { type Component, decodePrintableKey, parseKey, type TUI } from "@earendil-works/pi-tui";
import { resolvePaths } from "../../ground/config/paths.ts";
import { HERDR_PREFIX } from "../../ground/protocol/herdr.ts";
import { formatDuration } from "../../ground/protocol/wording.ts";
import { bold, dim } from "../cli/output.ts";
import { type ActionResult, loaded, type Offered, perform, runsAtOnce } from "../dashboard/action.ts";
import { attentionOf, nextAfter } from "../dashboard/attention.ts";
import type { Dashboard } from "../dashboard/dashboard.ts";
import { DeskNotes } from "../dashboard/desk-notes.ts";
import { Feed } from "../dashboard/feed.ts";
import { approvalsQuery, lastRepoQuery, panesQuery, statusQuery } from "../dashboard/queries.ts";
import { agentNames, planAction, submitAction } from "../dashboard/submitting.ts";
import { type Phrase, untilNextTick } from "../dashboard/wording.ts";
import { notesFile } from "./desk/notes-file.ts";
import { DeskScreen } from "./desk/screen.ts";
import { Form } from "./form.ts";
import { headerLines } from "./header.ts";
import { helpScreen } from "./help.ts";
import { herdrScreen } from "./herdr-screen.ts";
import { Listing } from "./listing.ts";
import { Offer } from "./offer.ts";
import type { AppShell, Hint, Screen } from "./screen.ts";
import { agentsTab } from "./tabs/agents.ts";
import { approvalsTab } from "./tabs/approvals.ts";
import { costTab } from "./tabs/cost.ts";
import { nodesTab } from "./tabs/nodes.ts";
import { schedulesTab } from "./tabs/schedules.ts";
import type { Tab } from "./tabs/tab.ts";
import { tasksTab } from "./tabs/tasks.ts";
import { TaskScreen } from "./task-screen.ts";
import { fill, fit, spread, wrapPhrase } from "./text.ts";

const REVIEW = { name: "Review" };
const TABS: (Tab | typeof REVIEW)[] = [agentsTab, tasksTab, approvalsTab, schedulesTab, nodesTab, costTab, REVIEW];
const MESSAGE_LINES = 3;

/** As tmux and the Linux console send them, which the library does not know. */
const VT_KEYS: Record<string, string> = { "\x1b[1~": "home", "\x1b[4~": "end" };

/** A character as itself, and any other key by name. Pasted text has no name, so it never acts as commands. */
const keyOf = (data: string): string =>
  data.length === 1 && data > " " && data <= "~"
    ? data
    : ((decodePrintableKey(data)?.trim() || parseKey(data)) ?? VT_KEYS[data] ?? "");

interface AppOptions {
  /** The checkout that the dashboard was started in, which a new task is offered. */
  repo?: string;
  /** Open on the review desk. */
  review?: boolean;
  quit(): void;
}

/** The whole screen: a header, one list or whatever was opened on top of it, and the keys that apply. */
export class App implements Component {
  /** Paging keys come here, in place of scrolling the terminal's viewport. */
  readonly capturesViewportInput = true;
  private readonly tui: TUI;
  private readonly options: AppOptions;
  private readonly shell: AppShell;
  private readonly lastRepo: Feed<string | undefined>;
  private listing: Listing;
  private readonly opened: Screen[] = [];
  private readonly offer = new Offer();
  private message?: Phrase;
  private now = Date.now();
  private tickIn = Infinity;
  private tick?: ReturnType<typeof setTimeout>;

  constructor(tui: TUI, dashboard: Dashboard, options: AppOptions) {
    this.tui = tui;
    this.options = options;
    const redraw = (): void => tui.requestRender();
    dashboard.listen((event) => event ?? redraw());
    this.shell = {
      dashboard,
      redraw,
      say: (message) => {
        this.message = message;
        redraw();
      },
      status: new Feed(dashboard, statusQuery, redraw),
      panes: new Feed(dashboard, panesQuery, redraw),
      approvals: new Feed(dashboard, approvalsQuery, redraw),
      notes: new DeskNotes(notesFile(resolvePaths().state, (text) => this.shell.say({ text, tone: "bad" }))),
      distance: (at) => {
        this.tickIn = Math.min(this.tickIn, untilNextTick(at, this.now));
        return formatDuration(Math.abs(this.now - at));
      },
      open: (id) =>
        this.opened.push(id.startsWith(HERDR_PREFIX) ? herdrScreen(this.shell, id) : new TaskScreen(this.shell, id)),
      begin: (action) => this.begin(action),
      push: (screen) => this.opened.push(screen),
      back: () => this.opened.pop()?.stop?.(),
    };
    this.lastRepo = new Feed(dashboard, lastRepoQuery, () => {});
    this.listing = new Listing(this.shell, agentsTab);
    if (options.review) this.show(REVIEW);
  }

  /** The review desk lies over the list that was open before it. */
  private get tab(): (typeof TABS)[number] {
    return this.opened[0] instanceof DeskScreen ? REVIEW : this.listing.tab;
  }

  private get screen(): Screen {
    return this.opened.at(-1) ?? this.listing;
  }

  render(width: number): string[] {
    this.now = Date.now();
    this.tickIn = Infinity;
    const header = headerLines(this.shell, TABS, this.tab, width);
    const said = this.message ? wrapPhrase(this.message, width - 2).slice(0, MESSAGE_LINES) : [];
    const height = this.tui.terminal.rows - header.length - said.length - 1;
    const body = fill(this.screen.render(width, height), height);
    const actions = this.screen.actions?.() ?? [];
    this.offer.drawn(actions, this.now);
    clearTimeout(this.tick);
    if (this.tickIn < Infinity) this.tick = setTimeout(this.shell.redraw, this.tickIn);
    const lines = [...header, ...body, ...said.map((line) => ` ${line}`), this.hintLine(actions, width)];
    return lines.map((line) => (Bun.stringWidth(line) > width ? fit(line, width) : line));
  }

  invalidate(): void {}

  handleInput(data: string): void {
    const key = keyOf(data);
    const answers = this.offer.pressed(Date.now());
    const isHeld = this.offer.isHeld(key, Date.now());
    this.message = undefined;
    if (key === "ctrl+c") this.options.quit();
    else if (key === "ctrl+z") this.suspend();
    else if (this.screen.press(key, data)) this.offer.steered();
    else this.command(key, answers, isHeld);
  }

  private command(key: string, answers: Offered[], isHeld: boolean): void {
    const action = [...answers, ...(this.screen.actions?.() ?? [])].find((one) => one.key === key);
    if (!action) this.offer.steered();
    const step = { tab: 1, "shift+tab": -1 }[key];
    const tab = step ? TABS.at((TABS.indexOf(this.tab) + step) % TABS.length) : TABS[Number(key) - 1];
    const agents = agentNames(this.shell.status.value);
    if (action && this.screen === this.listing && this.offer.isTooSoon(action, Date.now())) {
      this.message = { text: "The list moved just then, so that key did nothing. Press it again.", tone: "warning" };
    } else if (action && isHeld && runsAtOnce(action)) {
      this.message = { text: "Nothing was done: that key was held down, or came twice.", tone: "warning" };
    } else if (action) this.begin(action);
    else if (tab) this.show(tab);
    else if (key === "n" || key === "N") this.jump(key === "n" ? 1 : -1);
    else if (key === "c") this.begin(submitAction(agents, this.options.repo ?? this.lastRepo.value));
    else if (key === "C") this.begin(planAction(this.options.repo ?? this.lastRepo.value));
    else if (key === "?") this.opened.push(helpScreen(this.screen.help));
    else if (key === "q" && (this.screen === this.listing || this.screen instanceof DeskScreen)) this.options.quit();
    else if (key === "q" || key === "escape") this.shell.back();
  }

  private show(tab: (typeof TABS)[number]): void {
    while (this.opened.length > 0) this.shell.back();
    if (!("columns" in tab)) this.opened.push(new DeskScreen(this.shell));
    if (!("columns" in tab) || tab === this.listing.tab) return;
    this.listing.stop();
    this.listing = new Listing(this.shell, tab);
  }

  /** Goes to the next thing that needs the operator, in whichever list it is, and wraps around. */
  private jump(step: number): void {
    const { panes, approvals, holdUps } = attentionOf(
      this.shell.panes.value,
      this.shell.approvals.value,
      this.shell.status.value,
    );
    const lists = { agents: agentsTab, nodes: nodesTab, schedules: schedulesTab };
    const stops = [
      ...new Map(holdUps.map(({ id, list = "agents" as const }) => [id, { id, tab: lists[list] }])).values(),
      ...panes.map(({ id }) => ({ id, tab: agentsTab })),
      ...approvals.map(({ id }) => ({ id, tab: approvalsTab })),
    ];
    const here = stops.findIndex(
      ({ id, tab }) => id === this.listing.selected?.id || (tab === nodesTab && tab === this.listing.tab),
    );
    const stop = nextAfter(stops, here, step);
    if (!stop) {
      this.message = { text: "Nothing needs you.", tone: "good" };
      return;
    }
    this.show(stop.tab);
    this.listing.reveal(stop.id);
  }

  private begin(action: Offered): void {
    const { dashboard, say } = this.shell;
    if ("load" in action) {
      const { screen } = this;
      void loaded(action, dashboard).then((ready) => {
        if ("text" in ready) say(ready);
        else if (this.screen === screen) this.begin(ready);
        this.shell.redraw();
      });
    } else if (action.form) {
      const done = (outcome: ActionResult): void => {
        this.offer.performed(action);
        this.shell.back();
        if (outcome.next) this.begin(outcome.next);
        else say(outcome);
      };
      this.opened.push(new Form(this.shell, this.tui, action, done));
    } else {
      void perform(action, dashboard).then(say);
    }
  }

  /** The signal returns on `fg`, or at once where no shell could give one, as under `ssh -t host colibri tui`. */
  private suspend(): void {
    this.tui.stop({ preserveScreen: true });
    process.kill(0, "SIGTSTP");
    this.tui.start();
    this.tui.requestRender(true);
  }

  /** As many whole hints as fit. */
  private hintLine(offered: Offered[], width: number): string {
    const word = ([key, label]: Hint): string => ` ${bold(key)} ${dim(label)} `;
    const actions = offered.map(({ key, label }): Hint => [key, label.toLowerCase()]);
    const help = this.screen.actions ? word(["?", "help"]) : "";
    let line = "";
    for (const hint of this.screen.hints(actions).map(word)) {
      if (Bun.stringWidth(line + hint + help) <= width) line += hint;
    }
    return spread(line, help, width);
  }
}
