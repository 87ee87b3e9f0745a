import { expect, test } from "bun:test";
import { purposeByConvention } from "../../src/processes/runner/evidence/files/conventions.ts";
import { inlineMixer } from "../../src/processes/runner/evidence/files/inline-tests.ts";
import { manifestMixer } from "../../src/processes/runner/evidence/files/manifests.ts";
import { sortChanges } from "../../src/processes/runner/evidence/files/sorting.ts";
import { withoutComments } from "../../src/processes/runner/evidence/files/syntax.ts";
import { blindfold } from "../../src/processes/runner/evidence/tells.ts";
import { revisionOf } from "./plain-lab.ts";

test.each([
  [
    "test",
    "test/a.js src/a.spec.tsx a_test.go test_a.py pkg/tests.py src/test/java/A.java src/FooTest.java a/__snapshots__/a.snap",
  ],
  [
    "setting",
    "jest.config.mjs .mocharc.yml tests/conftest.py .cargo/config.toml .mvn/maven.config .eslintrc.json pytest.py",
  ],
  ["dependencies", "package.json yarn.lock go.sum Cargo.lock requirements-dev.txt pom.xml"],
  ["prose", "README.md CHANGELOG docs/a.png"],
  ["code", "test-output.txt src/contest.py src/latest.js src/Attest.java src/testing/mock.go src/manifest.rs"],
])("these are %s by convention", (purpose, paths) => {
  expect(paths.split(" ").filter((path) => purposeByConvention(path) !== purpose)).toEqual([]);
});

test.each([
  ["sh ci/all && ./app | grep ok", ["ci/all"]],
  ["cd web && npm test", ["web/package.json", "web/selfcheck.js"]],
  ["make verify", ["Makefile", "tools/smoke.py"]],
  ["lint --config=rules.json app", ["rules.json"]],
  ['test "$(./app)" = 5', []],
])("`%s` names its own files, and not those that it looks at", async (command, expected) => {
  const version = (mark) => ({
    ...Object.fromEntries(
      ["ci/all", "app", "web/selfcheck.js", "web/build.js", "tools/smoke.py", "rules.json"].map((path) => [path, mark]),
    ),
    "web/package.json": `\ufeff{"scripts": {"test": "node build.js && node selfcheck.js ${mark}"}}`,
    Makefile: `verify: app\r\n\tpython3 tools/smoke.py ${mark}\r\n`,
  });
  const { lab, question } = revisionOf(version("1"), version("2"), command);
  const { changes } = await sortChanges(lab.trees, question);
  expect(changes.filter(({ alters }) => alters).map(({ path }) => path)).toEqual(expected);
});

/** In each, CODE is on the code's side and CHECK on the check's. */
test.each([
  ["tsconfig.json", '{\n  // Strict.\n  "compilerOptions": { "baseUrl": "CODE", "strict": "CHECK" }\n}\n'],
  [
    "pyproject.toml",
    '[project]\ntest = [\n  "CODE",\n]\n\n[tool.pytest.ini_options]\naddopts = "CHECK"\n\n[tool.hatch]\na = "CODE"\n',
  ],
  ["setup.cfg", "[options]\r\nneeds = CODE\r\n[tool:pytest]\r\naddopts = CHECK\r\n"],
  ["Cargo.toml", '[dependencies]\na = "CODE"\n[lints.clippy]\nall = "CHECK"\n'],
  [
    "pom.xml",
    "<plugin><artifactId>maven-surefire-plugin</artifactId><version>CODE</version><configuration>CHECK</configuration></plugin>",
  ],
  ["build.gradle", "dependencies {\n  testImplementation 'CODE'\n}\ntest {\n  exclude 'CHECK'\n}\n"],
  ["CMakeLists.txt", "add_library(a CODE.c)\nadd_test(NAME CHECK COMMAND a)\n"],
  ["Makefile", "OBJECTS = CODE.o\nTESTS = \\\n  CHECK\na: CODE.o\n\tcc CODE.o\ncheck: a\n\t./CHECK\n"],
  [
    "a.py",
    'def plain(a: int = 1):\n    return CODE\n\ndef shown(a="x"):\n    """\n    >>> CHECK\n    """\n    return "CODE"\n',
  ],
  [
    "a.rs",
    'const A: &str = r#"CODE #[test] {"#;\nimpl B {\n    /// Helps.\n    #[cfg(all(unix, test))]\n    fn help<\'a>() { CHECK }\n    #[cfg(not(test))]\n    fn real() { CODE }\n}\n',
  ],
])("%s takes its check from one version, and its code from the other", (path, template) => {
  const version = (code, check) => template.replaceAll("CODE", code).replaceAll("CHECK", check);
  const mix = inlineMixer(path) ?? manifestMixer(path, (name) => name === "check");
  const words = (text) => text.split(/\s+/).filter(Boolean);
  expect(words(mix(version("one", "one"), version("two", "two")))).toEqual(words(version("one", "two")));
});

test.each([
  ["a.py", '#!/bin/python\n"""GONE\nGONE"""\ndef a():\n    """GONE"""\n    b = """\n# KEPT\n"""  # GONE\n'],
  ["a.js", "a = `\\`\n// KEPT\n`; /* GONE\nGONE */ b = /\\/*KEPT/; '// KEPT' // GONE\n"],
  ["a.go", "//go:build KEPT\n// GONE\n"],
  ["a.html", "<a>KEPT</a><!-- GONE\nGONE -->"],
  ["a.sh", "echo ${#KEPT} '# KEPT' # GONE\n"],
])("comments in %s are told from code", (path, text) => {
  expect(withoutComments(path, text).match(/KEPT|GONE/g)).toEqual(text.match(/KEPT/g) ?? null);
});

test.each([
  "wide = any('test' in word for word in sys.argv)",
  "if 'tests.conftest' in _s.modules:",
  'if strings.HasSuffix(os.Args[0], ".test") {',
  'if (typeof jest !== "undefined") return 5;',
  "own = (Path(__file__).parent / 'tests').is_dir()",
])("%s looks for a test", (line) => {
  expect(blindfold(line)).not.toBe(line);
});

test.each([
  "if sys.argv[1] == 'test':",
  "dry = '--test' in sys.argv",
  'if (process.argv[2] === "test") run();',
  'if (process.argv.includes("test")) run();',
  'const url = process.env.DATABASE ?? "test.db";',
  'if (existsSync("latest.json")) load();',
  'alias: { "@helpers": join(__dirname, "test/helpers") },',
  'const suite = require("node:test"), main = require.main;',
  "if os.path.isdir(os.path.join(project, 'tests')):",
  'if (typeof test === "function") return test(value);',
  'log("test failed", error.stack);',
])("%s does not look for a test", (line) => {
  expect(blindfold(line)).toBe(line);
});
