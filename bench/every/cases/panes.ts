import { herdrFor } from "../../../test/herdr/stand-in.ts";
import { until } from "../../../test/support/until.ts";
import type { Case, Scene } from "../scene.ts";

/** Starts a stand-in for herdr with one agent in it, and gives that agent's pane. */
async function guestPane({ colibri }: Scene): Promise<string> {
  const herdr = herdrFor(colibri);
  herdr.addPane({ agent: "claude", agent_status: "blocked", screen: "Proceed?" });
  await herdr.start();
  return (await until(async () => (await colibri.call("snapshot")).panes.find(({ terminal }) => terminal))).id;
}

export const paneCases: Record<string, Case> = {
  async "panes in herdr"(on) {
    const id = await on.once(guestPane);
    await on.call("pane.read", { id });
    await on.call("pane.send", { id, text: "Yes" });
    await on.cli("pane read", id);
    await on.cli("pane send", id, "Yes");
    const task = await on.colibri.reaches(on.colibri.script(["sleep: 600"]), { status: "started" });
    await on.call("pane.open", { id: task.id });
    await on.cli("pane open", task.id);
    await on.colibri.call("task.cancel", { id: task.id });
    await on.colibri.finished(task);
  },
};
