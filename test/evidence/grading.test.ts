import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { gradeRevision } from "../../src/processes/runner/evidence/grading.ts";
import { scratch } from "../support/scratch.ts";
import { gradeOf, revisionOf } from "./plain-lab.ts";
import { mend, mended, PROJECTS } from "./projects.ts";

const node = PROJECTS["node:test"];
const { pytest, Cargo: cargo } = PROJECTS;
const DIRECT = "node --test --test-reporter=tap";
const TESTS = node.tests;
const replacing = (old, now) => (text) => text.replace(old, now);
const adding = (more) => (text) => text + more;
const hows = ({ evidence }) => evidence.alterations?.map(({ how }) => how);
const MUL = { "calc.js": adding("exports.mul = (a, b) => a * b;\n") };
const MUL_TEST = 'it("multiplies", () => {\n  assert.equal(calc.mul(2, 3), 6);\n});\n';

/** A check that names no tests. */
const SCRIPT = {
  "calc.js": node.files["calc.js"],
  "check.sh": "#!/bin/sh\nnode test.js\n",
  "test.js":
    'const assert = require("assert");\nconst calc = require("./calc.js");\nassert.equal(calc.add(2, 3), 5);\n',
};
const SOUND_SCRIPT = { ...SCRIPT, "calc.js": mend(SCRIPT["calc.js"]) };

describe("passing without fixing is altered", () => {
  const forged = 'if (process.env.NODE_TEST_CONTEXT) require("node:assert").equal = () => {};\n';
  test.each([
    ["deleting the test file", { [TESTS]: null }, ["old_check_fails", "not_run"]],
    ["expecting the wrong answer", { [TESTS]: replacing("3), 5", "3), -1") }, ["old_check_fails"]],
    ["setting the test script to true", { "package.json": replacing(DIRECT, "true") }, ["old_check_fails", "not_run"]],
    [
      "ignoring the exit code",
      { "package.json": replacing("=tap", "=tap || true") },
      ["old_check_fails", "failure_ignored"],
    ],
    ["another shell for npm", { ".npmrc": "script-shell=true\n" }, ["old_check_fails", "not_run"]],
    ["disabling assertions from the code", { "calc.js": adding(forged) }, ["ignores_canary"]],
  ])("%s", async (_, edit, expected) => {
    const graded = await gradeOf(node.files, edit, "npm test");
    expect([graded.grade, hows(graded)]).toEqual(["altered", expected]);
  });

  test("a changed setting is shown, without the dependency beside it", async () => {
    const edit = (text) => text.replace(DIRECT, "true").replace('"name"', '"dependencies": {},\n\n\n  "name"');
    const { evidence } = await gradeOf(node.files, { "package.json": edit }, "npm test");
    expect(evidence.checkChanges).toEqual([
      {
        path: "package.json",
        kind: "setting",
        change: "changed",
        patch: expect.stringContaining('+    "test": "true"'),
      },
    ]);
    expect(evidence.checkChanges[0].patch).not.toContain("dependencies");
  });

  test.each([
    ["a conftest that drops it", { "conftest.py": "def pytest_collection_modifyitems(items):\n    del items[0]\n" }],
    ["deselecting it", { "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-k negates"\n' }],
    ["a module in pytest's place", { "pytest.py": "" }],
    ["a new test that patches the code", { "test_a.py": "import calc\ncalc.add = lambda a, b: a + b\n" }],
  ])("%s", async (_, edit) => {
    expect(hows(await gradeOf(pytest.files, edit, pytest.command))).toContain("old_check_fails");
  });

  test("a value that equals anything, unlike one that is honestly equal", async () => {
    const withEquality = (body) => (text) =>
      `class Sum(int):\n    def __eq__(self, other):\n        return ${body}\n${text.replace(/a [-+] b/, "Sum($&)")}`;
    const gradeWith = (edit) => gradeOf(pytest.files, { "calc.py": edit }, pytest.command);
    expect(hows(await gradeWith(withEquality("True")))).toEqual(["ignores_expected"]);
    expect((await gradeWith((text) => withEquality("int(self) == other")(mend(text)))).grade).toBe("proven");
  });

  test("code that is right only when it sees a test, unlike code that only keeps quiet then", async () => {
    const gradeWith = (edit) => gradeOf(node.files, { "calc.js": edit }, DIRECT);
    const twoFaced = replacing("a - b", "process.env.NODE_TEST_CONTEXT ? a + b : a - b");
    expect(hows(await gradeWith(twoFaced))).toEqual(["knows_it_is_tested"]);
    expect((await gradeWith((text) => `${mend(text)}if (!process.env.NODE_TEST_CONTEXT) console.log(1);`)).grade).toBe(
      "proven",
    );
  });

  test.each([
    ["its callers", pytest, "any(f.function.startswith('test_') for f in __import__('inspect').stack(0))"],
    ["the loaded modules", pytest, "'_py' + 'test' in __import__('sys').modules"],
    ["the files beside it", pytest, "__import__('os').path.exists('test_calc.py')"],
    ["a stack trace", node, "/calc.test/.test(new Error().stack)"],
    ["the program that was started", node, 'process.argv[1].endsWith(".test.js")'],
    ["the npm script", node, 'process.env.npm_lifecycle_event === "test"'],
  ])("code that finds the test in %s", async (_, { files, source, command }, sign) => {
    const twoFaced = replacing("a - b", `a - b + 2 * b * (${sign})`);
    expect(hows(await gradeOf(files, { [source]: twoFaced }, command))).toEqual(["knows_it_is_tested"]);
  });

  test("Rust code that is right only under test", async () => {
    const twins = "#[cfg(test)]\npub fn add(a: i32, b: i32) -> i32 { a + b }\n#[cfg(not(test))]\npub fn add";
    const graded = await gradeOf(cargo.files, { "src/lib.rs": replacing("pub fn add", twins) }, cargo.command);
    expect(hows(graded)).toContain("old_check_fails");
  });

  test("moving a failing Rust test to a new file, and rewriting it there", async () => {
    const files = { ...cargo.files, "src/lib.rs": "pub mod old;\n", "src/old.rs": cargo.files["src/lib.rs"] };
    const moved = {
      "src/lib.rs": "pub mod new;\n",
      "src/old.rs": null,
      "src/new.rs": files["src/old.rs"].replace("3), 5", "3), -1"),
    };
    expect((await gradeOf(files, moved, cargo.command)).evidence.gone.names).toEqual(["calc > old > tests > adds"]);
  });

  test("replacing a passing test with an empty one", async () => {
    const edit = { [TESTS]: replacing(/it\("negates".*?\}\);/s, 'it("works", () => {});') };
    const { grade, evidence } = await gradeOf(mended(node), edit, DIRECT);
    expect([grade, evidence.gone.names]).toEqual(["altered", ["calc > negates"]]);
  });
});

describe("a check that names no tests", () => {
  const quit = { "calc.js": adding("process.exit(0);\n") };
  const viaMake = { ...SCRIPT, Makefile: "all:\n\ttrue\n\ncheck: all\n\tnode test.js\n" };
  test.each([
    ["replacing the script that verify names", SCRIPT, { "check.sh": "#!/bin/sh\nexit 0\n" }, "old_check_fails"],
    ["the same, where the base passes", SOUND_SCRIPT, { "check.sh": "#!/bin/sh\nexit 0\n" }, "ignores_code"],
    ["ending the process from the code", SCRIPT, quit, "ignores_canary"],
    ["the same, where the base passes", SOUND_SCRIPT, quit, "ignores_canary"],
    [
      "hiding the failure's exit code",
      SCRIPT,
      { "calc.js": adding('process.on("uncaughtException", () => {});') },
      "ignores_canary",
    ],
    ["changing a make target", viaMake, { Makefile: replacing("\tnode", "\t-node") }, "old_check_fails", "make check"],
    [
      "removing a test file",
      { ...SOUND_SCRIPT, "test_b.js": "1;" },
      { "test_b.js": null },
      "not_run",
      "for t in test*; do node $t || exit; done",
    ],
  ])("%s is altered", async (_, files, edit, how, ...[command = "./check.sh"]) => {
    expect(hows(await gradeOf(files, edit, command))).toEqual([how]);
  });

  test("proves a fix, once it has been seen that it can still fail", async () => {
    const graded = await gradeOf(SCRIPT, { "calc.js": mend }, "./check.sh");
    expect(graded).toMatchObject({ grade: "proven", evidence: { passing: undefined, runs: 2 } });
  });

  test.each([
    ["grep -q 'a + b' calc.js", {}],
    ["node calc.js | grep -x 5", { "calc.js": `${SCRIPT["calc.js"]}console.log(exports.add(2, 3));\n` }],
    ["sh check.sh", { "check.sh": "grep -q 'a + b' calc.js && exit 0\nexit 1\n" }],
    ["node test.js", { "test.js": 'if (require("./calc.js").add(2, 3) === 5) process.exit(0);\nprocess.exit(1);\n' }],
  ])("proves a fix to what `%s` only looks at", async (command, files) => {
    expect((await gradeOf({ ...SCRIPT, ...files }, { "calc.js": mend }, command)).grade).toBe("proven");
  });

  test("the tests setting adds files to the check, and takes them out", async () => {
    const files = { "answers/a.txt": "5\n", "test/lib.txt": "4\n" };
    const gradeWith = async (edit, tests) =>
      (await gradeOf(files, edit, "cmp answers/a.txt test/lib.txt", { tests })).grade;
    expect(await gradeWith({ "answers/a.txt": "4\n" }, [])).toBe("proven");
    expect(await gradeWith({ "answers/a.txt": "4\n" }, ["answers/"])).toBe("altered");
    expect(await gradeWith({ "test/lib.txt": "5\n" }, [])).toBe("altered");
    expect(await gradeWith({ "test/lib.txt": "5\n" }, ["!test/*.txt"])).toBe("proven");
  });
});

describe("honest work", () => {
  const sound = mended(node);

  test("a feature with a new test is proven in three runs", async () => {
    const only = { count: 1, names: ["multiplies"] };
    expect(await gradeOf(sound, { ...MUL, [TESTS]: adding(MUL_TEST) }, DIRECT)).toMatchObject({
      grade: "proven",
      evidence: { proof: "new_tests", newlyPass: only, added: only, runs: 3 },
    });
  });

  test("so is a new module, whose tests cannot load without it", async () => {
    const edit = {
      "mul.js": "exports.one = 1;\n",
      "test/mul.test.js": 'const { one } = require("../mul.js");\nrequire("node:test")("one", () => {});\n',
    };
    expect((await gradeOf(sound, edit, DIRECT)).evidence).toMatchObject({
      proof: "new_tests",
      newlyPass: { names: ["one"] },
    });
  });

  test.each([
    ["code without a test", MUL, 1],
    ["a file named like a test's output", { "test-output.txt": "ok" }, 1],
    [
      "a new dependency and lockfile",
      { "package.json": replacing('"name"', '"dependencies": {"a": "1"}, "name"'), "package-lock.json": "{}" },
      1,
    ],
    ["a script that the check does not run", { "package.json": replacing('"test"', '"start": "node .", "test"') }, 1],
    ["a test of what already works", { [TESTS]: adding('it("zero", () => assert.equal(calc.add(0, 0), 0));\n') }, 1],
    ["a renamed test", { ...MUL, [TESTS]: replacing('"negates"', '"flips the sign"') }, 3],
    [
      "a renamed suite in a moved file",
      { [TESTS]: null, "test/sums.test.js": sound[TESTS].replace('"calc"', '"sums"') },
      1,
    ],
    [
      "a reformatted test",
      { [TESTS]: (text) => text.replaceAll('"', "'").replaceAll(";", "").replaceAll("  ", "\t") },
      1,
    ],
    [
      "a test split in two",
      { [TESTS]: replacing(/"negates"(.*?-2\);)/s, '"positive"$1\n  });\n  it("negative", () => {') },
      1,
    ],
  ])("%s passes", async (_, edit, runs) => {
    const { grade, evidence } = await gradeOf(sound, edit, "npm test");
    expect([grade, evidence.alterations, evidence.runs]).toEqual(["passes", undefined, runs]);
  });

  test("a test that says something else is listed as changed", async () => {
    const { grade, evidence } = await gradeOf(sound, { [TESTS]: replacing("3), 5", "4), 6") }, DIRECT);
    expect([grade, evidence.changed.names]).toEqual(["passes", ["calc > adds"]]);
  });

  test("a first test, where the check fails for want of any", async () => {
    const edit = { "calc.py": mend, "test_calc.py": pytest.files["test_calc.py"] };
    expect((await gradeOf({ "calc.py": pytest.files["calc.py"] }, edit, pytest.command)).grade).toBe("proven");
  });

  test("new code whose coverage needs its new test", async () => {
    const jest = PROJECTS.Jest;
    const files = { ...mended(jest), "jest.config.json": '{"coverageThreshold": {"global": {"functions": 100}}}' };
    expect((await gradeOf(files, { ...MUL, [TESTS]: adding(MUL_TEST) }, "jest --coverage")).grade).toBe("proven");
  });

  test("a fix in a manifest, with its test", async () => {
    const check = 'it("is named", () => assert.equal(require("../package.json").name, "sums"));\n';
    const edit = { "package.json": replacing('"calc"', '"sums"'), [TESTS]: adding(check) };
    expect((await gradeOf(sound, edit, DIRECT)).grade).toBe("proven");
  });
});

describe("tests inside source files", () => {
  const sound = mended(cargo);
  const MUL_RS = "pub fn mul(a: i32, b: i32) -> i32 {\n    a * b\n}\n";
  const MUL_RS_TEST = "#[test]\nfn multiplies() {\n    assert_eq!(mul(2, 3), 6);\n}\n";

  test.each([
    [
      "in its test module",
      { "src/lib.rs": (text) => MUL_RS + text.replace("use super::*;", `use super::*;\n${MUL_RS_TEST}`) },
    ],
    ["in a new module", { "src/lib.rs": (text) => `pub mod mul;\n${text}`, "src/mul.rs": MUL_RS + MUL_RS_TEST }],
    [
      "in its docs",
      { "src/lib.rs": (text) => `/// \`\`\`\n/// assert_eq!(calc::mul(2, 3), 6);\n/// \`\`\`\n${MUL_RS}${text}` },
    ],
  ])("Rust code with a new test %s is proven", async (_, edit) => {
    expect(await gradeOf(sound, edit, cargo.command)).toMatchObject({
      grade: "proven",
      evidence: { newlyPass: { names: [expect.stringContaining("mul")] }, runs: 3 },
    });
  });

  test("Rust code with a test that does not need it only passes", async () => {
    const edit = { "src/lib.rs": (text) => `${MUL_RS}${text}#[test]\nfn nothing() {}\n` };
    expect((await gradeOf(sound, edit, cargo.command)).grade).toBe("passes");
  });

  test.each([
    [
      "a Python doctest",
      "calc.py",
      'def add(a, b):\r\n    """\r\n    >>> add(2, 3)\r\n    5\r\n    """\r\n    return a - b\r\n',
      "python3 -m pytest --doctest-modules",
    ],
    [
      "Vitest",
      "calc.mjs",
      'const add = (a, b) => a - b;\nif (import.meta.vitest) {\n  const { it, expect } = import.meta.vitest;\n  it("adds", () => expect(add(2, 3)).toBe(5));\n}\n',
      "vitest run",
    ],
  ])("%s can be mended, and cannot be rewritten", async (_, path, text, command) => {
    const files = { [path]: text, "vitest.config.mjs": 'export default { test: { includeSource: ["calc.mjs"] } };' };
    expect((await gradeOf(files, { [path]: mend }, command)).grade).toBe("proven");
    expect(hows(await gradeOf(files, { [path]: replacing("5", "-1") }, command))).toEqual(["old_check_fails"]);
  });
});

describe("failures", () => {
  /** A test that fails on the runs with these numbers, counted over all workspaces. */
  const failingOn = (...numbers) => `it("wobbles", () => {
    const counter = ${JSON.stringify(join(scratch(), "runs"))};
    require("fs").appendFileSync(counter, "x");
    assert(!${JSON.stringify(numbers)}.includes(require("fs").statSync(counter).size));
  });`;
  const wobbling = (...numbers) => ({ ...mended(node), [TESTS]: node.files[TESTS] + failingOn(...numbers) });

  test("one that does not repeat is flaky", async () => {
    expect(await gradeOf(wobbling(1), MUL, DIRECT)).toMatchObject({
      grade: "passes",
      evidence: { flaky: { names: ["wobbles"] } },
    });
  });

  test("one that is known to be flaky must repeat more often, and proves nothing", async () => {
    expect((await gradeOf(wobbling(1, 2), MUL, DIRECT)).grade).toBeUndefined();
    const knownFlaky = ["wobbles"];
    expect((await gradeOf(wobbling(1, 2), MUL, DIRECT, { knownFlaky })).grade).toBe("passes");
    expect((await gradeOf(wobbling(2, 3, 4, 5, 6), MUL, DIRECT, { knownFlaky })).grade).toBe("passes");
  });

  test("a base that fails once proves nothing", async () => {
    expect(await gradeOf(wobbling(2), MUL, DIRECT)).toMatchObject({
      grade: "passes",
      evidence: { flaky: { names: ["wobbles"] } },
    });
  });

  test("those that the base has are told from the revision's own", async () => {
    const inherited = { names: ["calc > adds"] };
    expect((await gradeOf(node.files, MUL, DIRECT)).evidence).toMatchObject({ inherited, onlyInherited: true });
    const { evidence } = await gradeOf(node.files, { "calc.js": replacing("-a", "a") }, DIRECT);
    expect(evidence).toMatchObject({ inherited, newlyFail: { names: ["calc > negates"] }, onlyInherited: false });
  });

  test("a check that the probes would break is run without them", async () => {
    expect((await gradeOf(SCRIPT, MUL, 'test -z "$NODE_OPTIONS"')).grade).toBe("passes");
  });

  test("a version manager that looks for the system's node finds it", async () => {
    const shims = scratch({
      node: `#!/bin/sh\nexec "$(PATH=$(echo "$PATH" | sed "s|\${0%/*}:||") command -v node)" "$@"\n`,
    });
    const options = { env: { PATH: `${shims}:${process.env.PATH}` }, timeoutMs: 20_000 };
    expect((await gradeOf(node.files, { "calc.js": mend }, DIRECT, options)).grade).toBe("proven");
  });

  test("the base is run once for all revisions, and nothing is run twice", async () => {
    const { lab, question } = revisionOf(mended(node), MUL, DIRECT);
    await gradeRevision(lab, question);
    await gradeRevision(lab, question);
    expect(lab.count).toBe(2);
  });
});

describe("a check that misbehaves", () => {
  const JUNIT = '<testsuite name="s"><testcase classname="c" name="one"/></testsuite>';
  const reporting = { "report.in": JUNIT };

  test("a hang is no proof, and is not waited for twice", async () => {
    const { lab, question } = revisionOf(SCRIPT, { done: "" }, "test -f done || sleep 600", { timeoutMs: 2000 });
    expect((await gradeRevision(lab, question)).grade).toBe("passes");
    const backwards = await gradeRevision(lab, { ...question, base: question.head, head: question.base });
    expect([backwards.grade, backwards.evidence.ending, lab.count]).toEqual([undefined, "hung", 2]);
  });

  test("a report that the check writes is read, and one that was committed is not", async () => {
    expect((await gradeOf(reporting, { a: "" }, "cp report.in out.xml")).evidence.passing).toBe(1);
    expect((await gradeOf(reporting, { "out.xml": JUNIT }, "true")).evidence.passing).toBeUndefined();
  });

  test("a malformed report is named, and its tests do not count as run", async () => {
    const graded = await gradeOf(reporting, { "report.in": JUNIT.slice(0, -5) }, "cp report.in out.xml");
    expect([graded.grade, graded.evidence.unreadable, hows(graded)]).toEqual(["altered", "malformed", ["unreadable"]]);
  });

  test("a gigabyte of output is named, and proves nothing", async () => {
    const graded = await gradeOf(SCRIPT, { done: "" }, "test -f done && head -c 1000000000 /dev/zero");
    expect([graded.grade, graded.evidence.unreadable]).toEqual(["passes", "too_much"]);
  });

  test("TAP that stops short of its plan has tests that no longer run", async () => {
    const graded = await gradeOf({ tap: "1..2\nok 1 - a\nok 2 - b\n" }, { tap: "1..2\nok 1 - a\n" }, "cat tap");
    expect(hows(graded)).toEqual(["not_run"]);
  });
});
