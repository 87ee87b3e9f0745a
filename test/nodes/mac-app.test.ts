import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { makeApp } from "../../scripts/mac-app.ts";
import { scratch } from "../support/scratch.ts";

test("the app's launcher links the CLI, under home if it must, and runs the node with the keys", () => {
  const home = scratch({
    "Library/Application Support/colibri/provider.env": "LOCAL_KEY=made-up\n",
    "stand-in": '#!/bin/sh\necho "$* ${LOCAL_KEY:-}"\n[ "$*" != install-cli ]\n',
  });
  const app = makeApp(join(home, "My Applications"), join(home, "stand-in"));
  const [, launcher] = /CFBundleExecutable<\/key><string>([^<]*)/.exec(
    readFileSync(join(app, "Contents/Info.plist"), "utf8"),
  );
  expect(
    Bun.spawnSync([join(app, "Contents/MacOS", launcher)], { env: { HOME: home, PATH: "/usr/bin:/bin" } }).success,
  ).toBe(true);
  const log = readFileSync(join(home, "Library/Logs/colibri-node.log"), "utf8");
  expect(log).toBe(`install-cli \ninstall-cli --dir ${home}/.local/bin \nnode made-up\n`);
});
