import { expect, test } from "bun:test";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "../../src/ground/config/load.ts";
import { scratch } from "../support/scratch.ts";

test("a link to a config that is gone does not give the defaults", () => {
  const file = join(scratch(), "config.toml");
  symlinkSync("moved.toml", file);
  expect(() => loadConfig(file)).toThrow(/config\.toml: ENOENT/);
});

test("a config that is not UTF-8 is refused, and not read with its accents lost", () => {
  const file = join(scratch(), "config.toml");
  writeFileSync(file, '[repos.shop]\npath = "/src/café"', "latin1");
  expect(() => loadConfig(file)).toThrow(/config\.toml: .*utf-8/i);
});
