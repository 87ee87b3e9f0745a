import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { runsFile } from "./interpreters.ts";
import { mayWrap } from "./other.ts";
import {
  CLEARS_HOME,
  exceptLooking,
  HOST_CHANGE,
  type Program,
  type Programs,
  PUBLISHING,
  wrapper,
} from "./program.ts";
import { followPackageScript } from "./recipes.ts";
import { isOwnSetting, onlyRehearses, surelyRehearses, takeTargetAtItsWord } from "./signs.ts";

const publishing: Program = {
  also(call) {
    if (!surelyRehearses(call)) call.effect("publish");
  },
};

/** Its parser never takes an option for another's value, so `--dry-run` counts wherever it stands. */
const publishingStrictly: Program = {
  also(call) {
    const rehearses = onlyRehearses(call) || (call.name === "cargo" && call.args.includes("-n"));
    if (!rehearses || call.args.includes("--")) call.effect("publish");
  },
};

const runsFirst: Program = { also: (call, { operands: [file] }) => (file ? runsFile(call, file) : undefined) };

const publishesWith = (verbs: string, more?: Program): Program => ({
  ...more,
  verbs: { [verbs]: publishing, ...more?.verbs },
});

const REMOVES = "clean clear purge prune gc rm remove delete uninstall";

function changesSetting(call: Call): void {
  if (!isOwnSetting(call, call.line)) call.effect("change_host");
}

const setsDefault: Program = {
  also: (call, { operands }) => (operands.length > 0 ? call.effect("change_host") : undefined),
};

/** What a package manager keeps for all of the user's projects, and its settings. */
const SHARED: Programs = {
  cache: { verbs: { [REMOVES]: CLEARS_HOME } },
  "clear-cache clearcache": CLEARS_HOME,
  global: setsDefault,
  "store self tool toolchain python plugin": { verbs: { [REMOVES]: HOST_CHANGE } },
  "cleanup uninstall-all implode login logout": HOST_CHANGE,
  config: {
    also(call, options) {
      const [verb = "", value] = options.operands;
      const sets = options.has("--set --add --append --prepend --remove --unset") || value !== undefined;
      const isLocal = options.has("--local --env --show --get") || /^(get|list|show)$/.test(verb);
      if (sets && !isLocal && (call.name !== "composer" || options.has("-g --global"))) changesSetting(call);
    },
  },
};

/** A package manager, which publishes with these subcommands. */
const manager = (publishes: string, more?: Program): Program =>
  publishesWith(publishes, { ...more, verbs: { ...SHARED, ...more?.verbs } });

/** It keeps its settings in this file of the home directory. */
const settings = (file: string): Program => ({
  verbs: {
    edit: HOST_CHANGE,
    "set unset delete": { also: changesSetting },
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

function runsScript(call: Call, { operands: [script = ""] }: Options): void {
  followPackageScript(call, script);
  takeTargetAtItsWord(call, script);
}

const nodePackages = manager("publish pu pub publ publi publis unpublish deprecate token adduser", {
  options: {
    "--prefix -C --dir --cwd": "chdir",
    "--registry -w --workspace --filter --tag --otp --loglevel": "data",
  },
  also(call, options) {
    mayWrap(call);
    runsScript(call, options);
  },
  verbs: {
    "install i add ci uninstall remove rm update upgrade link unlink un": {
      when: { "-g --global": HOST_CHANGE },
      also: (call) => call.use("write", "."),
    },
    "exec x dlx": launcher,
    "run run-script": {
      operands: ["data"],
      also(call, options) {
        runsScript(call, options);
        if (call.name === "bun") runsFirst.also?.(call, options);
      },
    },
    test: { also: (call) => followPackageScript(call, "test") },
    config: settings(".npmrc"),
    store: { verbs: { [REMOVES]: CLEARS_HOME } },
    pm: { verbs: SHARED },
    "dist-tag owner access": exceptLooking(publishing, "ls list"),
    npm: publishesWith("publish"),
    "workspace workspaces": { also: (call, { operands }) => takeTargetAtItsWord(call, operands.at(-1) ?? "") },
  },
});

const pip: Program = {
  verbs: {
    ...SHARED,
    "install download wheel": { options: { "-t --target --prefix --root -d --dest": "write" } },
    config: settings(".config/pip/pip.conf"),
  },
};

const runner = wrapper("-n -p --name --prefix --with --python --project --extra --group --env-file", 0, {
  options: { "--directory --cwd": "chdir" },
  also: runsLink,
});

/** Package managers. Which registry they fetch from is the proxy's question. */
export const PACKAGES: Programs = {
  "npm pnpm yarn": nodePackages,
  bun: { ...nodePackages, options: { ...nodePackages.options, "-e --eval -p --print": "code" }, ...runsFirst },
  deno: publishesWith("publish", { verbs: { run: runsFirst, eval: { operands: ["code"] } } }),
  go: {
    verbs: {
      run: runsFirst,
      "clean env": {
        also(call) {
          if (call.args.some((arg) => /^-([iuw]|modcache)$/.test(arg))) changesSetting(call);
        },
      },
    },
  },
  java: runsFirst,
  "npx pnpx bunx uvx corepack": launcher,
  pip,
  "venv virtualenv": { options: { "-p --python --prompt": "data" }, operands: ["write"] },
  "uv poetry pdm hatch rye pipenv pixi flit maturin": manager("upload", {
    verbs: {
      publish: publishingStrictly,
      run: runner,
      pip,
      tool: { verbs: { run: launcher, [REMOVES]: CLEARS_HOME } },
    },
  }),
  pipx: { verbs: { ...SHARED, run: runner, uninstall: CLEARS_HOME, ensurepath: HOST_CHANGE } },
  "conda mamba micromamba": {
    prints: "setup",
    verbs: {
      ...SHARED,
      run: runner,
      "init clean rename": HOST_CHANGE,
      env: { verbs: { remove: HOST_CHANGE } },
      "remove uninstall": { when: { "--all": HOST_CHANGE } },
    },
  },
  "rustup pyenv rbenv nodenv nvm fnm opam direnv nix mise asdf": {
    prints: "setup",
    verbs: { ...SHARED, "uninstall prune profile": HOST_CHANGE, "default alias": setsDefault, exec: wrapper() },
    also: mayWrap,
  },
  "twine anaconda hf huggingface-cli": publishesWith("upload register"),
  cargo: manager("yank owner release", {
    options: { "--root --target-dir": "write" },
    verbs: { publish: publishingStrictly, "workspaces ws": publishesWith("publish"), uninstall: CLEARS_HOME },
  }),
  gem: manager("push yank owner", { options: { "--install-dir": "write" }, verbs: { uninstall: HOST_CHANGE } }),
  "bundle bundler": { verbs: { exec: wrapper(), clean: { when: { "--force": HOST_CHANGE } } } },
  "lerna changeset vsce ovsx jsr ko dart flutter cabal goreleaser helm-cr": manager("publish unpublish upload release"),
  "semantic-release release-it": publishing,
  "np gh-pages": PUBLISHING,
  dotnet: { verbs: { ...SHARED, nuget: publishesWith("push delete", { when: { "-c --clear": CLEARS_HOME } }) } },
  nx: { verbs: { release: publishing } },
  "nuget buildah oras crane skopeo": publishesWith("push delete copy", { verbs: { "rm rmi prune": HOST_CHANGE } }),
  pod: manager("trunk"),
  "composer swift stack": manager("upload package-registry"),
};
