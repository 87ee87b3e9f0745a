import type { Pane } from "../../ground/protocol/pane.ts";
import { plain } from "../../ground/protocol/plain-text.ts";
import { bold, dim } from "../cli/output.ts";
import { paneActions } from "../dashboard/actions.ts";
import { Feed } from "../dashboard/feed.ts";
import { screenQuery } from "../dashboard/queries.ts";
import { paneState } from "../dashboard/wording.ts";
import { Pager } from "./pager.ts";
import type { AppShell, Screen } from "./screen.ts";
import { paint, rule, spread, wrap } from "./text.ts";

/** What an agent in herdr has on its terminal. */
export function herdrScreen(shell: AppShell, id: string): Screen {
  const screen = new Feed(shell.dashboard, screenQuery(id), shell.redraw);
  const pager = new Pager(true);
  const current = (): Pane | undefined => shell.panes.value?.find((pane) => pane.id === id);
  return {
    render(width, height) {
      const pane = current();
      const head = spread(
        ` ${bold(plain(pane?.title ?? id))}`,
        `  ${pane ? paint(paneState(pane)) : dim("gone")} `,
        width,
      );
      const lines = wrap(screen.problem ?? screen.value ?? "Loading…", width, "│ ");
      return [head, rule(width), ...pager.view(lines, height - 2)];
    },
    press(key) {
      if (key === "u") screen.refresh();
      return key === "u" || pager.press(key);
    },
    hints: (actions) => [["u", "read again"], ...actions, ["esc", "back"]],
    actions() {
      const pane = current();
      return pane ? paneActions(pane) : [];
    },
    stop: () => screen.stop(),
  };
}
