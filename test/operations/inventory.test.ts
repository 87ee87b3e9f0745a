import { expect, test } from "bun:test";
import { join } from "node:path";
import { devDependencies } from "../../package.json";
import { Colibri, ROOT } from "../support/colibri.ts";

test("the inventory has pi's version, even where Node is too old to run pi", async () => {
  const colibri = new Colibri({ env: { PI_BIN: join(ROOT, "node_modules/.bin/pi"), PI_OFFLINE: "1" } });
  expect((await colibri.json("inventory")).pi).toBe(devDependencies["@earendil-works/pi-coding-agent"]);
});
