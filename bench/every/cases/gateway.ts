import { join } from "node:path";
import { startDesktop } from "../../../test/nodes/desktop.ts";
import { pairNode } from "../../../test/nodes/node.ts";
import { scratch } from "../../../test/support/scratch.ts";
import { askToPair } from "../played-node.ts";
import type { Case, Scene } from "../scene.ts";

const BROWSER = ["chromium", "--host-resolver-rules=MAP * ~NOTFOUND"];
const SURFACE = {
  version: "v0.9",
  createSurface: { surfaceId: "s", catalogId: "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json" },
};

/** A real node, with a desktop and a browser. */
async function laptop({ colibri }: Scene) {
  const desktop = await startDesktop();
  await desktop.showNotifications();
  const config = `[node]\nrun = true\nbrowser = ${JSON.stringify(BROWSER)}`;
  return pairNode(colibri, "laptop", { config, env: desktop.env });
}

export const gatewayCases: Record<string, Case> = {
  async tokens(on, round) {
    const { url } = on.colibri;
    await on.call("gateway.open");
    await on.call("gateway.code", { scopes: ["read"] });
    const { secret } = await on.call("token.create", { name: `first-${round}`, scopes: ["read"] });
    await on.cli("gateway");
    await on.cli("web --no-open");
    await on.cli("gateway login", url, { stdin: secret });
    await on.cli("status --url", url);
    await on.cli("gateway logout", url);
    await on.call("token.revoke", { token: `first-${round}` });
    const leaving = await on.call("token.create", { name: `leaving-${round}`, scopes: ["read"] });
    await on.call("token.surrender", {}, (await on.colibri.signIn({ token: leaving.secret })).client);
    await on.cli("gateway token create", `second-${round}`);
    await on.cli("gateway token revoke", `second-${round}`);
  },

  async pairing(on, round) {
    const code = async (name: string): Promise<string> => (await askToPair(on.colibri, `${name}-${round}`)).code;
    await on.call("node.reject", { code: await code("first") });
    await on.cli("nodes reject", await code("second"));
    await on.cli("nodes approve", await code("third"));
    await on.cli("nodes revoke", `third-${round}`);
  },

  async "a node's commands"(on) {
    const node = await on.once(laptop);
    await on.call("node.list");
    await on.call("node.describe", { node: "laptop" });
    await on.call("node.invoke", { command: "system.run", params: { command: ["true"] } });
    for (const line of [
      "list",
      "describe laptop",
      "run -- true",
      "notify --title Done",
      "invoke --command canvas.hide",
    ]) {
      await on.cli(`nodes ${line}`);
    }
    await node.kill("SIGTERM");
    await on.time("colibri node", () => node.run().says("connected"));
  },

  async "the canvas"(on) {
    await on.once(laptop);
    for (const line of ["present", "navigate data:text/html,Hello", "eval 1+1"]) await on.cli(`canvas ${line}`);
    await on.cli("canvas snapshot", join(scratch(), "page.png"));
    await on.cli("canvas a2ui push -", { stdin: JSON.stringify(SURFACE) });
    for (const line of ["a2ui reset", "hide"]) await on.cli(`canvas ${line}`);
  },
};
