// Builds an archive for each platform, to be unpacked at the root of a system or of its image.
// For macOS it also builds an app. Usage: npm run release -- [--out DIRECTORY] [--sign IDENTITY] [PLATFORM...]
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { $ } from "bun";
import lockfile from "../package-lock.json";
import type { Manager } from "../src/faces/cli/commands/operations/service/manager.ts";
import { rc } from "../src/faces/cli/commands/operations/service/rc.ts";
import { systemd } from "../src/faces/cli/commands/operations/service/systemd.ts";
import { VERSION } from "../src/ground/host/self.ts";
import { compile, ROOT } from "./compile.ts";
import { makeApp, signApp } from "./mac-app.ts";

const PLATFORMS = ["linux", "freebsd", "darwin"].flatMap((system) => [`${system}-x64`, `${system}-aarch64`]);
const BIN = "/usr/local/bin";
const DOCS = "/usr/local/share/doc/colibri";
const AS_ROOT = ["--owner=0", "--group=0", "--numeric-owner"];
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

/** Gives the names of the archives that it made in `out`. */
async function pack(platform: string, out: string, work: string, identity?: string): Promise<string[]> {
  const [archive, appArchive] = ["colibri", "colibri-app"].map((name) => `${name}-${VERSION}-${platform}.tar.gz`) as [
    string,
    string,
  ];
  const image = join(work, "image");
  const target = `bun-${platform}` as Bun.Build.CompileTarget;
  const program = await compile(join(image, BIN), { target, executablePath: await bunFor(platform, work) });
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
  await $`find usr ! -type d | sort | tar -czf ${join(out, archive)} ${AS_ROOT} -T -`.cwd(image);
  if (!platform.startsWith("darwin")) return [archive];

  const app = makeApp(work, program);
  if (identity) await signApp(app, identity);
  await $`tar -czf ${join(out, appArchive)} ${AS_ROOT} ${basename(app)}`.cwd(work);
  return [archive, appArchive];
}

const { values, positionals } = parseArgs({
  options: { out: { type: "string" }, sign: { type: "string" } },
  allowPositionals: true,
});
const unknown = positionals.find((platform) => !PLATFORMS.includes(platform));
if (unknown) {
  console.error(`There is no platform ${unknown}. Choose from: ${PLATFORMS.join(", ")}`);
  process.exit(2);
}
if (values.sign && !Bun.which("codesign")) {
  console.error("--sign needs codesign, which comes with macOS.");
  process.exit(2);
}
const out = resolve(values.out ?? join(ROOT, "release"));
process.umask(0o022);
mkdirSync(out, { recursive: true });
let sums = "";
for (const platform of positionals.length > 0 ? positionals : PLATFORMS) {
  const work = mkdtempSync(join(tmpdir(), "colibri-release-"));
  const names = await pack(platform, out, work, values.sign).finally(() =>
    rmSync(work, { recursive: true, force: true }),
  );
  for (const name of names) {
    sums += `${Bun.SHA256.hash(await Bun.file(join(out, name)).bytes(), "hex")}  ${name}\n`;
    console.log(`Built ${join(out, name)}`);
  }
}
writeFileSync(join(out, "SHA256SUMS"), sums);
