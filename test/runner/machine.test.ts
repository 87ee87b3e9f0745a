import { expect, test } from "bun:test";
import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { machineSettings } from "../../src/processes/runner/sandboxes/machine-settings.ts";
import { startColibri } from "../support/colibri.ts";
import { scratch } from "../support/scratch.ts";

test("a sandbox has the settings of the machine's packages, and nothing private or of anyone else's", () => {
  // Every machine that runs these tests has a program named tar.
  const etc = scratch({
    "tar/plain.conf": "# password = an example\nlevel = 9\n",
    "tar/login.conf": "password = planted\n",
    "tar/mirror.conf": "url = https://me:planted@mirror.example.com\n",
    "tar/private.conf": "planted\n",
    "our-service/settings": "planted\n",
    hosts: "127.0.0.1 localhost\n",
  });
  chmodSync(join(etc, "tar/private.conf"), 0o600);
  const shown = machineSettings(scratch(), { passwd: "agent" }, etc);
  expect(readdirSync(shown, { recursive: true }).sort()).toEqual(["hosts", "passwd", "tar", "tar/plain.conf"]);
});

test("of a user's own directory on PATH, only the programs can be read", async () => {
  const bin = scratch({ greet: "#!/bin/sh\necho hello\n", "notes.txt": "planted", "keys/one": "planted" });
  chmodSync(join(bin, "greet"), 0o755);
  chmodSync(join(bin, "notes.txt"), 0o644);
  const colibri = await startColibri({ env: { PATH: `${bin}:${process.env.PATH}` } });
  const { output } = await colibri.shell(`greet; cat ${bin}/notes.txt ${bin}/keys/one 2> /dev/null`);
  expect(output).toBe("hello\n");
});
