// Files that say both how to build the code and how to check it. Only the second part is the check's.
import { basename } from "node:path";
import { applyEdits, modify, parse } from "jsonc-parser";
import { decoded } from "../trees.ts";
import { type Mixer, mixerOf, regionsMatching } from "./regions.ts";

const TOOLS =
  "pytest|coverage|tox|nox|ruff|mypy|pyright|flake8|pylint|black|isort|pycodestyle|jest|mocha|ava|tap|vitest|jasmine|nyc|c8|eslint|prettier|xo|standard";
const PACKAGE_KEY = new RegExp(`^(${TOOLS}|config)(Config|Ignore)?$`);
const STRICTNESS = /^(strict|no[A-Z]|skipLibCheck|checkJs|allowUn|exactOptional|useUnknown)/;
/** A table of a TOML or INI file, up to the next. */
const SECTION = new RegExp(
  String.raw`^(\[\[?(?:(?:tool[.:]|workspace\.)?(?:${TOOLS}|lints)\b.*|test|profile\.test)\]\]?)[ \t\r]*(?:\n(?!\[).*\r?)*`,
  "gm",
);
const CARGO_SWITCH = /^(autotests|doctest|test) *= *(true|false)/gm;
const MAVEN_SETTING =
  /<(skipTests|maven\.test\.[\w.]+|testSourceDirectory|surefire\.\w+|\w+\.skip|test|groups|excludedGroups)>[^<]*<\/\1>/g;
const MAVEN_PLUGIN =
  /(?<=<artifactId>[\w-]*(surefire|failsafe|checkstyle|jacoco|pmd|spotbugs)[\w-]*<\/artifactId>(?:\s*<version>[^<]*<\/version>)?)(?!\s*<version>)(?:(?!<\/?(?:plugin|dependency)>)[\s\S])*(?=<\/plugin>)/g;
const GRADLE_TEST = /^((?:tasks\.[\w.<(" ']*)?[Tt]est\b[^{\n]*)(?:\{.*\}|\{[\s\S]*?^\}|=.*)/gm;
const CMAKE_TEST = /^[ \t]*(?=[^)]{0,500}test)\w+ *\([^)]{0,2000}\)/gim;
const MAKE_RULE = /^([\w./-]+)[ \t]*:(?!=).*\r?(?:\n\t.*\r?|(?<=\\\r?)\n.*\r?)*/gm;
const MAKE_VARIABLE =
  /^(\w*(?:TEST|CHECK|LINT)\w*|SHELL|MAKEFLAGS|\.IGNORE)[ \t]*[:?+]?[=:].*\r?(?:(?<=\\\r?)\n.*\r?)*/gm;

type Json = Record<string, Record<string, unknown> | undefined>;

export const parseJson = (text: string): Json => Object(parse(decoded(text).replace(/^\ufeff/, "")));

/** Exchanges the values at the paths that `pathsIn` finds in either version. */
function jsonMixer(pathsIn: (json: Json) => string[][]): Mixer {
  return (code, checks) => {
    const [ours, theirs] = [parseJson(code), parseJson(checks)];
    const at = (json: Json, [key = "", inner]: string[]): unknown => (inner ? json[key]?.[inner] : json[key]);
    const paths = new Map([...pathsIn(ours), ...pathsIn(theirs)].map((path) => [path.join("\0"), path]));
    const differing = [...paths.values()].filter((path) => !Bun.deepEquals(at(ours, path), at(theirs, path)));
    if (differing.length === 0) return code;
    const formattingOptions = { insertSpaces: !/^\t/m.test(code), tabSize: /^ +/m.exec(code)?.[0].length ?? 2 };
    try {
      const edit = (text: string, path: string[]): string =>
        applyEdits(text, modify(text, path, at(theirs, path), { formattingOptions }));
      return Buffer.from(differing.reduce(edit, decoded(code))).toString("latin1");
    } catch {
      // One of them has a value where the other has an object.
      return checks;
    }
  };
}

const keysUnder = (json: Json, key: string, wanted: (name: string) => boolean): string[][] =>
  Object.keys(json[key] ?? {}).flatMap((name) => (wanted(name) ? [[key, name]] : []));

export const makeRules = (text: string): ReturnType<typeof regionsMatching> => regionsMatching(text, MAKE_RULE);

export const isMakefile = (path: string): boolean => /^((GNUm|[Mm])akefile|[Jj]ustfile|.*\.mk)$/.test(basename(path));

/** `runs` says whether the check runs the script or make target of a name. */
export function manifestMixer(path: string, runs: (name: string) => boolean): Mixer | undefined {
  const name = basename(path);
  if (name === "package.json" || name === "composer.json") {
    const runsAround = (script: string): boolean =>
      runs(script) || runs(script.replace(/^(pre|post)/, "")) || /^((pre|post)?install|prepare)$/.test(script);
    return jsonMixer((json) => [
      ...keysUnder(json, "scripts", runsAround),
      ...Object.keys(json).flatMap((key) => (PACKAGE_KEY.test(key) ? [[key]] : [])),
    ]);
  }
  if (/^[jt]sconfig.*\.json$/.test(name)) {
    return jsonMixer((json) => [["exclude"], ...keysUnder(json, "compilerOptions", (key) => STRICTNESS.test(key))]);
  }
  if (/^(pyproject\.toml|setup\.cfg|Cargo\.toml)$/.test(name)) {
    return mixerOf((text) => [
      ...regionsMatching(text, SECTION),
      ...regionsMatching(text, CARGO_SWITCH).map((region) => ({ ...region, orphanEnding: null })),
    ]);
  }
  if (name === "pom.xml") {
    return mixerOf((text) => [
      ...regionsMatching(text, MAVEN_SETTING).map((region) => ({ ...region, within: "<properties>" })),
      ...regionsMatching(text, MAVEN_PLUGIN).map((region) => ({ ...region, orphanEnding: null })),
    ]);
  }
  if (/^build\.gradle(\.kts)?$/.test(name)) return mixerOf((text) => regionsMatching(text, GRADLE_TEST));
  if (name === "CMakeLists.txt") return mixerOf((text) => regionsMatching(text, CMAKE_TEST));
  if (!isMakefile(path)) return undefined;
  return mixerOf((text) => [
    ...makeRules(text).filter(({ key }) => runs(key)),
    ...regionsMatching(text, MAKE_VARIABLE),
  ]);
}
