import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { runsFile } from "./interpreters.ts";
import { escapes, mayWrap, OWN_CODE } from "./other.ts";
import { HOST_CHANGE, type Program, type Programs, PUBLISHING, wrapper } from "./program.ts";
import { followPackageScript, followRecipes } from "./recipes.ts";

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
function make(call: Call, options: Options): void {
  const { operands } = options;
  if (options.has("-n --dry-run")) return;
  const makefiles = ["Makefile", "makefile", ...options.values("-f --file")].map((file) => call.code(file));
  followRecipes(call, [...options.values("--eval"), ...makefiles].join("\n"), operands);
  if (!operands.some((target) => /^(un)?install$/.test(target))) return;
  const places = operands.flatMap(
    (arg) => /^(?:DESTDIR|PREFIX|prefix)=(.+)/s.exec(arg)?.[1] ?? call.state.variables.get("DESTDIR") ?? [],
  );
  if (places.length === 0) call.effect("change_host");
  for (const place of places) call.use("write", place);
}

/** Its `set` changes a file in the home directory. */
const settings = (file: string): Program => ({
  verbs: {
    "set unset delete": { also: (call) => call.use("write", `${call.shell.effects.places.home}/${file}`) },
    get: {
      also(call) {
        if (/auth|token|password/i.test(call.line)) call.use("read", `${call.shell.effects.places.home}/${file}`);
      },
    },
  },
});

/** In place of a program's name, it may be given a URL or its input. */
const runsLink = (call: Call, { operands: [file = ""] }: Options): void =>
  /^(-$|https?:)/.test(file) ? runsFile(call, file) : undefined;

const launcher = wrapper("-p --package -w --workspace --from --with --python", 0, {
  options: { "-c --call": "script" },
  also: runsLink,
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
          followPackageScript(call, script);
          if (/^(publish|deploy|release)$/.test(script)) call.effect("publish");
          else if (call.name === "bun" && script) runsFile(call, script);
        },
      },
      test: { also: (call) => followPackageScript(call, "test") },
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
  also: runsLink,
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
  "setup.py": builder(/^(upload|register)$/, { options: { "--prefix --root": "write" } }),
  "uv poetry pdm hatch rye pipenv pipx pixi flit maturin": publishesWith("publish upload", {
    verbs: { run: runner, pip, tool: { verbs: { run: launcher } }, "uninstall-all": HOST_CHANGE },
  }),
  "conda mamba micromamba": {
    prints: "setup",
    verbs: {
      run: runner,
      init: HOST_CHANGE,
      env: { verbs: { remove: HOST_CHANGE } },
      "remove uninstall": { when: { "--all": HOST_CHANGE } },
    },
  },
  "rustup pyenv rbenv nodenv nvm fnm opam direnv nix": {
    prints: "setup",
    verbs: {
      uninstall: HOST_CHANGE,
      "self toolchain": { verbs: { "uninstall remove": HOST_CHANGE } },
      "profile store": HOST_CHANGE,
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
  "nuget buildah oras crane skopeo": publishesWith("push delete copy", { verbs: { "rm rmi prune": HOST_CHANGE } }),
  pod: { verbs: { trunk: PUBLISHING } },
  "mvn mvnw": builder(/^(deploy|release:perform)(:|$)/),
  "gradle gradlew sbt": builder(/(^|:)publish(?!.*Local)/, { options: { "--tests -x": "data" } }),
  "rake mix": builder(/^(release|hex\.publish)$/),
  "make gmake ninja": builder(/^(publish|deploy|upload)$/, {
    options: { "-C --directory": "chdir", "-f --file": "list", "--eval": "data" },
    also: make,
  }),
  "cmake meson": {
    options: { "--prefix --destdir --target -t": "data" },
    also(call, options) {
      const [mode, command = "", ...rest] = call.args;
      if (mode === "-E") call.run([/^remove/.test(command) ? "rimraf" : command.replace(/^copy.*/, "cp"), ...rest]);
      if (!call.args.some((arg) => /^(--)?install$/.test(arg))) return;
      const [prefix] = options.values("--prefix --destdir");
      if (prefix === undefined) call.effect("change_host");
      else call.use("write", prefix);
    },
  },
  [`pytest py.test nosetests tox nox coverage jest vitest mocha ava playwright cypress rspec phpunit ctest pylint mypy ruff
    flake8 pyright eslint biome tsc gcc g++ cc c++ clang clang++ rustc javac sphinx-build pre-commit django-admin`]:
    OWN_CODE,
  "composer swift stack": { verbs: { "upload package-registry": PUBLISHING } },
  "gdb lldb": {
    also(call) {
      escapes(call);
      mayWrap(call);
    },
  },
  // Its `--prefix` is only noted, for a later `make install`.
  configure: {},
};
