import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { HOST_CHANGE, type Program, type Programs, PUBLISHING, wrapper } from "./program.ts";

const publishesWith = (verbs: string, more?: Program): Program => ({
  ...more,
  verbs: { [verbs]: PUBLISHING, ...more?.verbs },
});

/** A build tool, whose operands name several targets, and which writes where it runs. */
const builder = (publishes: RegExp, more?: Program): Program => ({
  ...more,
  also(call, options) {
    if (options.operands.some((target) => publishes.test(target))) call.effect("publish");
    if (call.resolve(".")) call.use("write", ".");
    more?.also?.(call, options);
  },
});

/** By custom `install` writes under `/usr/local`, unless it is told another place. */
function makeInstall(call: Call, { operands }: Options): void {
  if (!operands.some((target) => /^(un)?install$/.test(target))) return;
  const places = operands.flatMap(
    (arg) => /^(?:DESTDIR|PREFIX|prefix)=(.+)/s.exec(arg)?.[1] ?? call.state.variables.get("DESTDIR") ?? [],
  );
  if (places.length === 0) call.effect("change_host");
  for (const place of places) call.use("write", place);
}

/** Its `set` changes a file in the home directory. */
const settings = (file: string): Program => ({
  verbs: { "set unset delete": { also: (call) => call.use("write", `${call.shell.effects.places.home}/${file}`) } },
});

const launcher = wrapper("-p --package -w --workspace --from --with --python", 0, {
  options: { "-c --call": "script" },
});

const nodePackages = publishesWith("publish pub unpublish deprecate dist-tag owner access token adduser login", {
  options: { "--prefix -C --dir --cwd": "chdir", "--registry -w --workspace --filter --tag --otp --loglevel": "data" },
  verbs: {
    "install i add ci uninstall remove rm update upgrade link": {
      when: { "-g --global": HOST_CHANGE },
      also: (call) => call.use("write", "."),
    },
    "exec x dlx": launcher,
    "run run-script": { operands: ["data"] },
    config: settings(".npmrc"),
    global: HOST_CHANGE,
    npm: publishesWith("publish"),
    "workspace workspaces": builder(/^publish$/),
  },
});

const pip: Program = {
  verbs: {
    "install download wheel": { options: { "-t --target --prefix --root -d --dest": "write" } },
    config: settings(".config/pip/pip.conf"),
  },
};

const runner = wrapper("-n -p --name --prefix --with --python --project --extra --group --env-file", 0, {
  options: { "--directory --cwd": "chdir" },
});

/** Package managers and build tools. Which registry they fetch from is the proxy's question. */
export const PACKAGES: Programs = {
  "npm pnpm yarn": nodePackages,
  bun: { ...nodePackages, options: { ...nodePackages.options, "-e --eval -p --print": "code" } },
  "npx pnpx bunx uvx corepack": launcher,
  pip,
  "venv virtualenv": { options: { "-p --python --prompt": "data" }, operands: ["write"] },
  "setup.py": builder(/^(upload|register)$/),
  "uv poetry pdm hatch rye pipenv pipx pixi flit maturin": publishesWith("publish upload", {
    verbs: { run: runner, pip },
  }),
  "conda mamba micromamba": { prints: "setup", verbs: { run: runner } },
  "twine anaconda": publishesWith("upload register"),
  cargo: publishesWith("publish yank owner login", { options: { "--root --target-dir": "write" } }),
  gem: publishesWith("push yank owner"),
  "bundle bundler mise asdf": { verbs: { exec: wrapper() } },
  "lerna changeset vsce ovsx jsr deno dart flutter cabal goreleaser helm-cr": publishesWith(
    "publish unpublish upload release",
  ),
  "semantic-release release-it np gh-pages": PUBLISHING,
  dotnet: { verbs: { nuget: publishesWith("push delete") } },
  "nuget oras crane skopeo": publishesWith("push delete copy"),
  pod: { verbs: { trunk: PUBLISHING } },
  "mvn mvnw": builder(/^(deploy|release:perform)(:|$)/),
  "gradle gradlew sbt": builder(/(^|:)publish(?!.*Local)/),
  "rake mix": builder(/^(release|hex\.publish)$/),
  "make gmake ninja": builder(/^(publish|deploy)$/, {
    options: { "-C --directory": "chdir", "-f --file": "list" },
    also: makeInstall,
  }),
  cmake: { when: { "--install": HOST_CHANGE } },
};
