import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { LINKS } from "../src/faces/cli/links.ts";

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

/** `import page from "./page/main.ts?page"` gives that entry bundled for a browser, as text. */
const pages: Bun.BunPlugin = {
  name: "pages",
  setup(build) {
    build.onResolve({ filter: /\?page$/ }, ({ path, importer }) => ({
      path: join(dirname(importer), path.replace(/\?page$/, "")),
      namespace: "page",
    }));
    build.onLoad({ filter: /./, namespace: "page" }, async ({ path }) => {
      // A build cannot wait for another in the same process.
      const out = mkdtempSync(join(tmpdir(), "colibri-page-"));
      try {
        const flags = ["--production", "--target=browser", "--format=iife", "--entry-naming=page.[ext]"];
        await Bun.$`${process.execPath} build ${path} ${flags} --outdir=${out} > /dev/null`.cwd(ROOT);
        const [script, style] = ["page.js", "page.css"].map((name) =>
          existsSync(join(out, name)) ? readFileSync(join(out, name), "utf8") : "",
        );
        return { loader: "js", contents: `export default ${JSON.stringify({ script, style })};` };
      } finally {
        rmSync(out, { recursive: true });
      }
    });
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
    entrypoints: [join(ROOT, "src/faces/cli/main.ts")],
    compile: {
      ...platform,
      outfile: fresh,
      // Agents write to directories that this program starts in, so it must load nothing from them.
      autoloadDotenv: false,
      autoloadBunfig: false,
      // Machine code is made later than usual: most runs end before it repays that, and the daemon stays smaller.
      jitPolicy: 8,
    },
    bytecode: true,
    format: "esm",
    splitting: true,
    minify: { syntax: true, whitespace: true },
    plugins: [cedarWasm, pages],
  });
  // A rename leaves running daemons and runners on the file that they started from.
  renameSync(fresh, program);

  for (const name of Object.keys(LINKS)) {
    rmSync(join(directory, name), { force: true });
    symlinkSync("colibri", join(directory, name));
  }
  return program;
}
