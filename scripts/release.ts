// Builds an archive for each platform, to be unpacked at the root of a system or of its image.
// Usage: npm run release -- [--out DIRECTORY] [PLATFORM...]
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { $ } from "bun";
import lockfile from "../package-lock.json";
import type { Manager } from "../src/cli/commands/operations/service/manager.ts";
import { rc } from "../src/cli/commands/operations/service/rc.ts";
import { systemd } from "../src/cli/commands/operations/service/systemd.ts";
import { VERSION } from "../src/host/self.ts";
import { compile, ROOT } from "./compile.ts";

const PLATFORMS = ["linux", "freebsd", "darwin"].flatMap((system) => [`${system}-x64`, `${system}-aarch64`]);
const BIN = "/usr/local/bin";
const DOCS = "/usr/local/share/doc/colibri";
/** A launchd agent belongs to one user, so on macOS `colibri service install` writes it. */
const SERVICES: Record<string, [Manager, file: string]> = {
  linux: [systemd, "/usr/local/lib/systemd/system/colibri.service"],
  freebsd: [rc, rc.file()],
};

/** The platform's Bun, at the version and with the digest that the lockfile names. */
async function bunFor(platform: string, work: string): Promise<string> {
  const name = `@oven/bun-${platform}`;
  const installed = join(ROOT, "node_modules", name, "bin/bun");
  if (existsSync(installed)) return installed;
  const { version, integrity } = lockfile.packages[`node_modules/${name}`];
  const tarball = join(work, (await $`npm pack --silent ${name}@${version}`.cwd(work).text()).trim());
  if (`sha512-${Bun.SHA512.hash(await Bun.file(tarball).bytes(), "base64")}` !== integrity) {
    throw new Error(`${name}@${version} does not match package-lock.json.`);
  }
  await $`tar -xzf ${tarball} -C ${work}`;
  return join(work, "package/bin/bun");
}

async function pack(platform: string, archive: string, work: string): Promise<void> {
  const image = join(work, "image");
  const target = `bun-${platform}` as Bun.Build.CompileTarget;
  await compile(join(image, BIN), { target, executablePath: await bunFor(platform, work) });
  for (const name of ["LICENSE", "README.md", "docs"].filter((name) => existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, name), join(image, DOCS, name), { recursive: true });
  }
  const [manager, file] = SERVICES[platform.split("-")[0] ?? ""] ?? [];
  if (manager && file) {
    mkdirSync(dirname(join(image, file)), { recursive: true });
    writeFileSync(join(image, file), manager.text({ program: `${BIN}/colibri`, user: "colibri" }), {
      mode: manager.mode,
    });
  }
  // With no entries for directories, unpacking leaves the owner and mode of /usr and the like alone.
  await $`find usr ! -type d | sort | tar -czf ${archive} --owner=0 --group=0 --numeric-owner -T -`.cwd(image);
}

const { values, positionals } = parseArgs({ options: { out: { type: "string" } }, allowPositionals: true });
const unknown = positionals.find((platform) => !PLATFORMS.includes(platform));
if (unknown) {
  console.error(`There is no platform ${unknown}. Choose from: ${PLATFORMS.join(", ")}`);
  process.exit(2);
}
const out = resolve(values.out ?? join(ROOT, "release"));
process.umask(0o022);
mkdirSync(out, { recursive: true });
let sums = "";
for (const platform of positionals.length > 0 ? positionals : PLATFORMS) {
  const name = `colibri-${VERSION}-${platform}.tar.gz`;
  const work = mkdtempSync(join(tmpdir(), "colibri-release-"));
  try {
    await pack(platform, join(out, name), work);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
  sums += `${Bun.SHA256.hash(await Bun.file(join(out, name)).bytes(), "hex")}  ${name}\n`;
  console.log(`Built ${join(out, name)}`);
}
writeFileSync(join(out, "SHA256SUMS"), sums);
