import type { Call } from "../shell/call.ts";
import type { Options } from "../shell/options.ts";
import { followSetting } from "../shell/settings.ts";
import { escapes, mayWrap, OTHER, OWN_CODE } from "./other.ts";
import { type Program, type Programs, PUBLISHING } from "./program.ts";
import { followRecipes } from "./recipes.ts";
import { takeTargetAtItsWord } from "./signs.ts";

/** To Mix, and to a make that runs jobs in parallel, a release is a kind of build. */
const onlyBuilds = ({ name, args }: Call, target: string): boolean =>
  target === "release" && (name === "mix" || name === "ninja" || args.some((arg) => /^(-j|--jobs)/.test(arg)));

/** A build tool, whose operands name several targets or set variables, and which writes where it runs. */
const builder = (more?: Program): Program => ({
  ...more,
  also(call, options) {
    for (const operand of options.has("-n --dry-run") ? [] : options.operands) {
      const [, name, value = ""] = /^(\w+)=(.*)/s.exec(operand) ?? [];
      if (name) followSetting(call, name, value);
      else if (!onlyBuilds(call, operand)) takeTargetAtItsWord(call, operand);
    }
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

/** Programs that build, test or debug the workspace's code. */
export const BUILDERS: Programs = {
  "setup.py": builder({ options: { "--prefix --root": "write" }, verbs: { register: PUBLISHING } }),
  "mvn mvnw gradle gradlew sbt rake mix just task invoke inv mage ant lein": builder({
    options: { "--tests -x -P -pl --task --configuration": "data" },
  }),
  "tox nox": {
    options: { "-e -s --session": "data" },
    also(call, options) {
      for (const target of options.values("-e -s --session")) takeTargetAtItsWord(call, target);
      OWN_CODE.also?.(call, options);
    },
  },
  "make gmake ninja": builder({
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
  [`tsc coverage playwright cypress ctest pylint mypy dmypy ruff flake8 pyright eslint biome sphinx-build pre-commit
    django-admin cloc tokei scc sqlfluff sqlformat ts-prune javap jdeps spring flask ginkgo gotestsum
    bandit vulture radon namei`]: OWN_CODE,
  // What the call has just written for one of these is about to run.
  "pytest py.test nosetests jest vitest mocha ava rspec phpunit gcc g++ cc c++ clang clang++ rustc javac": {
    also(call, options) {
      for (const file of options.operands) call.use("code", call.shell.written(call.resolve(file) ?? "") ?? "");
      OWN_CODE.also?.(call, options);
    },
  },
  "turbo bazel bazelisk": {
    verbs: { "prune shutdown build test query": OWN_CODE },
    ...OTHER,
  },
  "gdb lldb": {
    also(call) {
      escapes(call);
      mayWrap(call);
    },
  },
  // Its `--prefix` is only noted, for a later `make install`.
  configure: {},
};
