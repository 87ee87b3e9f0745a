import { constants } from "node:os";
import { ProcessTerminal, TuiAltScreen } from "@earendil-works/pi-tui";
import type { Dashboard } from "../dashboard/dashboard.ts";
import { App } from "./app.ts";

/** Takes over the terminal until the operator quits, and gives it back however it ends. */
export async function runTui(dashboard: Dashboard, options: { repo?: string; review?: boolean }): Promise<void> {
  const terminal = new ProcessTerminal();
  // With the mouse left alone, the terminal's own selection and copying go on working.
  const tui = new TuiAltScreen(terminal, false, undefined, { mouse: false });
  const { promise: ended, resolve: quit } = Promise.withResolvers<void>();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }
  const app = new App(tui, dashboard, { ...options, quit });
  tui.setLayoutRoot(app);
  tui.setFocus(app);
  tui.start();
  try {
    await Promise.race([ended, dashboard.follow()]);
  } finally {
    await terminal.drainInput();
    tui.stop({ preserveScreen: true });
    dashboard.close();
  }
}
