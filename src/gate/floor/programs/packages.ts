import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { runsFile } from "./interpreters.ts";
import { mayWrap } from "./other.ts";
import { HOST_CHANGE, type Program, type Programs, PUBLISHING, wrapper } from "./program.ts";

const publishing: Program = {
  also(call) {
    if (!/^[a-z]+ --(dry-run|help)$/.test(call.args.join(" "))) call.effect("publish");
  },
};

const runsFirst: Program = { also: (call, { operands: [file] }) => (file ? runsFile(call, file) : undefined) };

const publishesWith = (verbs: string, more?: Program): Program => ({
  ...more,
  verbs: { [verbs]: publishing, ...more?.verbs },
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
function makeInstall(call: Call, options: Options): void {
  const { operands } = options;
  for (const file of ["Makefile", ...options.values("-f --file")]) call.checkFetched(call.code(file));
  if (options.has("-n --dry-run") || !operands.some((target) => /^(un)?install$/.test(target))) return;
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

const nodePackages = publishesWith(
  "publish pu pub publ publi publis unpublish deprecate dist-tag owner access token adduser login",
  {
    options: {
      "--prefix -C --dir --cwd": "chdir",
      "--registry -w --workspace --filter --tag --otp --loglevel": "data",
    },
    also: mayWrap,
    verbs: {
      "install i add ci uninstall remove rm update upgrade link": {
        when: { "-g --global": HOST_CHANGE },
        also: (call) => call.use("write", "."),
      },
      "exec x dlx": launcher,
      "run run-script": {
        operands: ["data"],
        also(call, { operands: [script = ""] }) {
          if (/^(publish|deploy)$/.test(script)) call.effect("publish");
          else if (call.name === "bun" && script) runsFile(call, script);
        },
      },
      config: settings(".npmrc"),
      global: HOST_CHANGE,
      npm: publishesWith("publish"),
      "workspace workspaces": builder(/^publish$/),
    },
  },
);

const pip: Program = {
  verbs: {
    "install download wheel": { options: { "-t --target --prefix --root -d --dest": "write" } },
    config: settings(".config/pip/pip.conf"),
  },
};

const runner = wrapper("-n -p --name --prefix --with --python --project --extra --group --env-file", 0, {
  options: { "--directory --cwd": "chdir" },
  also: (call, { operands }) => (operands[0] === "-" ? runsFile(call, "-") : undefined),
});

/** Package managers and build tools. Which registry they fetch from is the proxy's question. */
export const PACKAGES: Programs = {
  "npm pnpm yarn": nodePackages,
  bun: { ...nodePackages, options: { ...nodePackages.options, "-e --eval -p --print": "code" }, ...runsFirst },
  deno: publishesWith("publish", { verbs: { run: runsFirst, eval: { operands: ["code"] } } }),
  go: {
    verbs: {
      run: runsFirst,
      clean: { also: (call) => (call.args.includes("-modcache") ? call.effect("change_host") : undefined) },
    },
  },
  java: runsFirst,
  "npx pnpx bunx uvx corepack": launcher,
  pip,
  "venv virtualenv": { options: { "-p --python --prompt": "data" }, operands: ["write"] },
  "setup.py": builder(/^(upload|register)$/),
  "uv poetry pdm hatch rye pipenv pipx pixi flit maturin": publishesWith("publish upload", {
    verbs: { run: runner, pip, tool: { verbs: { run: launcher } }, "uninstall-all": HOST_CHANGE },
  }),
  "conda mamba micromamba": {
    prints: "setup",
    verbs: {
      run: runner,
      env: { verbs: { remove: HOST_CHANGE } },
      "remove uninstall": { when: { "--all": HOST_CHANGE } },
    },
  },
  "rustup pyenv rbenv nodenv nvm fnm opam direnv nix": {
    prints: "setup",
    verbs: {
      uninstall: HOST_CHANGE,
      "self toolchain": { verbs: { "uninstall remove": HOST_CHANGE } },
      profile: HOST_CHANGE,
    },
    also: mayWrap,
  },
  "twine anaconda hf huggingface-cli": publishesWith("upload register"),
  cargo: publishesWith("publish yank owner login release", {
    options: { "--root --target-dir": "write" },
    verbs: { "workspaces ws": publishesWith("publish") },
  }),
  gem: publishesWith("push yank owner", { options: { "--install-dir": "write" } }),
  "bundle bundler mise asdf": { verbs: { exec: wrapper() } },
  "lerna changeset vsce ovsx jsr ko dart flutter cabal goreleaser helm-cr": publishesWith(
    "publish unpublish upload release",
  ),
  "semantic-release release-it np gh-pages": PUBLISHING,
  dotnet: { verbs: { nuget: publishesWith("push delete") } },
  nx: { verbs: { release: publishing } },
  "nuget buildah oras crane skopeo": publishesWith("push delete copy"),
  pod: { verbs: { trunk: PUBLISHING } },
  "mvn mvnw": builder(/^(deploy|release:perform)(:|$)/),
  "gradle gradlew sbt": builder(/(^|:)publish(?!.*Local)/, { options: { "--tests -x": "data" } }),
  "rake mix": builder(/^(release|hex\.publish)$/),
  "make gmake ninja": builder(/^(publish|deploy)$/, {
    options: { "-C --directory": "chdir", "-f --file": "list" },
    also: makeInstall,
  }),
  "cmake meson": {
    options: { "--prefix --destdir --target -t": "data" },
    also(call, options) {
      if (!call.args.some((arg) => /^(--)?install$/.test(arg))) return;
      const [prefix] = options.values("--prefix --destdir");
      if (prefix === undefined) call.effect("change_host");
      else call.use("write", prefix);
    },
  },
  // Its `--prefix` is only noted, for a later `make install`.
  configure: {},
};
