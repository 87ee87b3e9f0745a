import { mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { LINKS } from "../src/cli/links.ts";

export const ROOT: string = join(import.meta.dir, "..");

/** Cedar's `exports` hides its WebAssembly, so the source names it by a path that is wrong once npm hoists it. */
const cedarWasm: Bun.BunPlugin = {
  name: "cedar-wasm",
  setup(build) {
    build.onResolve({ filter: /cedar_wasm_bg\.wasm$/ }, () => ({
      path: join(dirname(Bun.resolveSync("@cedar-policy/cedar-wasm/web", ROOT)), "cedar_wasm_bg.wasm"),
    }));
  },
};

/** Makes the standalone program and its links in `directory`: for this machine, or from another platform's Bun. */
export async function compile(
  directory: string,
  platform?: Pick<Bun.CompileBuildOptions, "target" | "executablePath">,
): Promise<string> {
  const program = join(directory, "colibri");
  const fresh = `${program}.${process.pid}`;
  mkdirSync(directory, { recursive: true });
  await Bun.build({
    entrypoints: [join(ROOT, "src/cli/main.ts")],
    // Agents write to directories that this program starts in, so it must load nothing from them.
    compile: { ...platform, outfile: fresh, autoloadDotenv: false, autoloadBunfig: false },
    bytecode: true,
    format: "esm",
    splitting: true,
    minify: { syntax: true, whitespace: true },
    plugins: [cedarWasm],
  });
  // A rename leaves running daemons and runners on the file that they started from.
  renameSync(fresh, program);

  for (const name of Object.keys(LINKS)) {
    rmSync(join(directory, name), { force: true });
    symlinkSync("colibri", join(directory, name));
  }
  return program;
}
