import { mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { LINKS } from "../src/cli/links.ts";

const root = join(import.meta.dir, "..");
const dist = join(root, "dist");
const fresh = join(dist, `colibri.${process.pid}`);

mkdirSync(dist, { recursive: true });
await Bun.build({
  entrypoints: [join(root, "src/cli/main.ts")],
  // Agents write to directories that this program starts in, so it must load nothing from them.
  compile: { outfile: fresh, autoloadDotenv: false, autoloadBunfig: false },
  bytecode: true,
  format: "esm",
  splitting: true,
  minify: { syntax: true, whitespace: true },
});
// A rename leaves running daemons and runners on the file that they started from.
renameSync(fresh, join(dist, "colibri"));

for (const name of Object.keys(LINKS)) {
  rmSync(join(dist, name), { force: true });
  symlinkSync("colibri", join(dist, name));
}
console.log(`Built ${join(dist, "colibri")}`);
