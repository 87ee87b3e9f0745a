// Colibri on a usual Linux machine: Debian under QEMU, with systemd and cgroup v2, as a user who is not root.
// Usage: scripts/bun bench/machine.ts RELEASED [SCENARIO...]
// RELEASED is the folder that `npm run release -- linux-x64` made in a checkout of the last release.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { ROOT } from "../scripts/compile.ts";
import { messageOf } from "../src/ground/protocol/errors.ts";
import { onCleanup, scratch } from "../test/support/scratch.ts";
import { Guest } from "./machine/guest.ts";
import { baseImage } from "./machine/image.ts";
import { POWER_CUTS } from "./machine/power.ts";
import { install, logOut, memoryLimit, reboot, systemService, upgrade } from "./machine/service.ts";
import { configure, startModel } from "./machine/shop.ts";
import { bench } from "./support/measure.ts";

const SCENARIOS: Record<string, (guest: Guest) => Promise<void>> = {
  upgrade: (guest) => upgrade(guest, "today"),
  "upgrade-again": (guest) => upgrade(guest, "rebuilt"),
  logout: logOut,
  memory: memoryLimit,
  reboot,
  "system-service": systemService,
  ...POWER_CUTS,
};

const [released, ...named] = process.argv.slice(2);
if (!released || named.some((name) => !(name in SCENARIOS))) {
  console.error(`Usage: bench/machine.ts RELEASED [SCENARIO...]\nScenarios: ${Object.keys(SCENARIOS).join(" ")}`);
  process.exit(2);
}
const chosen = Object.entries(SCENARIOS)
  .filter(([name]) => named.length === 0 || named.includes(name))
  .toSorted(([a], [b]) => named.indexOf(a) - named.indexOf(b));
const has = (scenario: string): boolean => chosen.some(([name]) => name === scenario);

/** The archives, and the scripted model with a Bun to run it. */
async function makeMedia(released: string): Promise<string> {
  const media = scratch();
  cpSync(released, join(media, "released"), { recursive: true });
  for (const name of has("upgrade-again") ? ["today", "rebuilt"] : ["today"])
    await $`nice npm run release -- --out ${join(media, name)} linux-x64`.cwd(ROOT).quiet();
  cpSync(process.execPath, join(media, "bun"));
  await Bun.build({ entrypoints: [join(import.meta.dir, "machine/model.ts")], outdir: media, target: "bun" });
  return media;
}

await bench(async () => {
  const guest = new Guest(await baseImage(), scratch());
  await guest.makeDisks(await makeMedia(released));
  onCleanup(() => guest.cutPower());
  await guest.boot();
  await startModel(guest);
  await guest.logIn();
  await configure(guest);
  await install(guest, has("upgrade") ? "released" : "today");
  console.log("pass  install");

  const failed = [];
  for (const [name, scenario] of chosen) {
    const began = performance.now();
    try {
      await scenario(guest);
      console.log(`pass  ${name} (${Math.round((performance.now() - began) / 1000)} s)`);
    } catch (error) {
      failed.push(name);
      const journal = await guest.root.run(
        "rm -f /run/hold; journalctl -qb -n 15 -o cat _SYSTEMD_USER_UNIT=colibri.service",
      );
      console.log(`FAIL  ${name}\n${messageOf(error)}\n${journal}`);
    }
  }
  if (failed.length > 0) throw new Error(`Failed: ${failed.join(", ")}`);
});
