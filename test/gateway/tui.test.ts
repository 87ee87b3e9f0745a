import { expect, test } from "bun:test";
import { openTui } from "../dashboards/terminal.ts";
import { Colibri } from "../support/colibri.ts";
import { startGateway } from "./gateway.ts";

test("the TUI follows a remote gateway, through a restart", async () => {
  const gateway = await startGateway();
  const laptop = new Colibri({ config: `[gateway]\nmode = "remote"\nurl = "${gateway.url}"` });
  await laptop.cli("gateway", "login", gateway.url, { stdin: await gateway.token() });
  await gateway.call("task.create", { title: "Before the restart" });
  const tui = await openTui(laptop);
  tui.press("2");
  await tui.shows("Before the restart");
  await gateway.restart();
  await gateway.call("task.create", { title: "After the restart" });
  expect(await tui.shows("After the restart")).toContain("Before the restart");
});
