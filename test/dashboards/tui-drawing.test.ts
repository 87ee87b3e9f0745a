import { expect, spyOn, test } from "bun:test";
import { Dashboard } from "../../src/faces/dashboard/dashboard.ts";
import { DeskNotes } from "../../src/faces/dashboard/desk-notes.ts";
import { notesFile } from "../../src/faces/tui/desk/notes-file.ts";
import { DiffPage } from "../../src/faces/tui/desk/page.ts";
import { DeskScreen } from "../../src/faces/tui/desk/screen.ts";
import { connect } from "../../src/ground/client/index.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { morning } from "../work/morning.ts";

test("the terminal desk builds its page once for each key, and keys that come together each see the last one's effect", async () => {
  const { colibri, done } = await morning({ settings: "staging = false" });
  await done(["write: a.txt one", "write: b.txt two"]);
  const dashboard = new Dashboard(() => connect({ socket: colibri.socket }));
  void dashboard.follow();
  const notes = new DeskNotes(notesFile(scratch(), () => {}));
  const screen = new DeskScreen({ dashboard, notes, redraw() {}, approvals: {} });
  const builds = spyOn(DiffPage.prototype, "update");
  onCleanup(() => {
    builds.mockRestore();
    screen.stop();
    dashboard.close();
  });
  // These two are what the app asks of a screen.
  const press = (key) => screen.press(key) || screen.actions();
  const draw = () => screen.render(80, 40) && screen.actions();
  await until(() => draw().some(({ key }) => key === "a"));

  for (const key of ["down", "s", "m", "a"]) {
    builds.mockClear();
    press(key);
    draw();
    expect([key, builds.mock.calls.length]).toEqual([key, 1]);
  }
  press("J");
  press("J");
  expect(screen.actions().find(({ key }) => key === "a").form.title).toBe("Comment on b.txt");
});
