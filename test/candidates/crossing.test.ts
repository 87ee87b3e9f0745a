import { expect, test } from "bun:test";
import { crossCandidates } from "../../src/processes/runner/evidence/candidates/crossing.ts";
import { trimmed } from "../../src/processes/runner/evidence/candidates/trimming.ts";
import { gradeRevision } from "../../src/processes/runner/evidence/grading.ts";
import { firstDifference, rank } from "../../src/subjects/work/candidates/ranking.ts";
import { change, plainLab } from "../evidence/plain-lab.ts";
import { git, makeRepo } from "../support/repo.ts";
import { BASE, fixWith, HALF, RIGHT, TITLE, testFile, VERIFY } from "./shop.ts";

const kept = new Map();

/** Grades fixes, runs their tests on each other, and ranks them. */
async function compared(fixes, { files = BASE, command = VERIFY, asked = TITLE } = {}) {
  const repo = makeRepo(files);
  const base = git(repo, "rev-parse", "HEAD");
  const lab = plainLab(repo, command, { kept });
  const [entrants, standings] = [[], []];
  for (const [id, fix] of Object.entries(fixes)) {
    git(repo, "checkout", "--quiet", base);
    const head = change(repo, fix);
    const { grade, evidence } = await gradeRevision(lab, { base, head, command, tests: [] });
    entrants.push({ id, base, head, altered: grade === "altered" });
    standings.push({ id, outcome: "finished", grade, files: 1, lines: 0, proving: evidence.newlyPass?.names });
  }
  const crossing = await crossCandidates(lab, { command, tests: [], entrants, asked });
  const [best, next] = rank(standings, crossing);
  const run = (testsOf, on) => crossing.runs.find((one) => one.testsOf === testsOf && one.on === on);
  return { chosen: [best.id, firstDifference(best, next)], run, crossing };
}

test("tests of a helper or a message that their author made up count against nobody, and its other tests still do", async () => {
  const secretive = fixWith(
    'exports.cap = (n) => Math.min(n, 10);\nexports.clamp = (n) => { if (n !== n) throw new Error("That is no number"); return exports.cap(n); };',
    { helper: ["cap(12)", 10], high: ["clamp(11)", 10] },
  );
  secretive["test/new.js"] += '\ntest("nan", () => {\n  assert.throws(() => lib.clamp(NaN), /is no number/);\n});\n';
  const low = fixWith("exports.clamp = (n) => Math.max(n, 0);");
  const { chosen, run } = await compared({ secretive, right: RIGHT, low });
  expect(run("secretive", "right")).toMatchObject({ result: "passes", privateNames: ["cap", "is no number"] });
  expect(run("secretive", "low")).toMatchObject({
    result: "fails",
    failed: [expect.stringMatching(/high$/)],
    sharedBy: ["right"],
  });
  expect(chosen).toEqual(["right", "tests"]);

  const named = await compared({ secretive, right: RIGHT }, { asked: `${TITLE}, and export cap(n).` });
  expect(named.run("secretive", "right")).toMatchObject({
    result: "fails",
    failed: [expect.stringMatching(/helper$/)],
  });
});

test("a test that pins the part of the fault that its author left in does not win", async () => {
  const pinning = fixWith(HALF["lib.js"], { high: ["clamp(11)", 10], negative: ["clamp(-1)", -1] });
  const { chosen, run } = await compared({ pinning, right: RIGHT });
  expect([run("pinning", "right").result, run("right", "pinning").result]).toEqual(["fails", "fails"]);
  expect(chosen).toEqual(["right", "agreement"]);
});

test("a test that pins a new mistake loses to one that a third candidate agrees with", async () => {
  const pinning = fixWith("exports.clamp = (n) => Math.min(Math.abs(n), 10);", { negative: ["clamp(-1)", 1] });
  const low = fixWith("exports.clamp = (n) => Math.max(n, 0);");
  expect((await compared({ pinning, low, right: RIGHT })).chosen).toEqual(["right", "agreement"]);
});

test("rewriting the test that was to be mended does not outvote mending it", async () => {
  const files = { ...BASE, "test/old.js": testFile({ high: ["clamp(11)", 10] }) };
  const rewritten = { "test/old.js": testFile({ high: ["clamp(11)", 11] }) };
  const { chosen, run } = await compared({ rewritten, mended: { "lib.js": HALF["lib.js"] } }, { files });
  expect(run("rewritten", "mended").result).toBe("fails");
  expect(chosen).toEqual(["mended", "grade"]);
});

test("a check that names no tests is compared by its exit code, and size counts code and not tests", async () => {
  const script = (...lines) =>
    `const { clamp } = require("./lib.js");\n${lines.map((line) => `if (${line}) process.exit(1);\n`).join("")}`;
  const files = { "lib.js": BASE["lib.js"], "test.js": script("clamp(5) !== 5") };
  const fix = (code, ...lines) => ({ "lib.js": code["lib.js"], "test.js": script("clamp(5) !== 5", ...lines) });
  const { chosen, crossing } = await compared(
    { half: fix(HALF, "clamp(11) !== 10"), right: fix(RIGHT, "clamp(11) !== 10", "clamp(-1) !== 0") },
    { files, command: "node test.js" },
  );
  expect(chosen).toEqual(["right", "tests"]);
  expect(crossing.codeLines).toEqual({ half: 2, right: 3 });
});

test("tests inside a source file run on the other's code", async () => {
  const source = (body, ...examples) =>
    `def clamp(n):\n    """\n${examples.map(([n, value]) => `    >>> clamp(${n})\n    ${value}\n`).join("")}    """\n    return ${body}\n`;
  const { chosen, run } = await compared(
    {
      half: { "lib.py": source("min(n, 10)", [5, 5], [11, 10]) },
      right: { "lib.py": source("max(0, min(n, 10))", [5, 5], [11, 10], [-1, 0]) },
    },
    { files: { "lib.py": source("n", [5, 5]) }, command: "python3 -m doctest lib.py" },
  );
  expect([run("half", "right").result, run("right", "half").result]).toEqual(["passes", "fails"]);
  expect(chosen).toEqual(["right", "tests"]);
});

test.each([
  [
    "a.py",
    "from lib import clamp, _cap\n\n@slow\ndef test_cap():\n    x = _cap(1)\n    assert x\n\ndef test_it():\n    pass\n",
    "from lib import clamp\n\ndef test_it():\n    pass\n",
  ],
  ["a.go", "func TestCap(t *T) {\n\tif _cap(1) {\n\t}\n}\nfunc TestIt(t *T) {\n}\n", "func TestIt(t *T) {\n}\n"],
  [
    "a.js",
    'import { _cap } from "./lib";\ndescribe("x", () => {\n  it("a", () => {\n    _cap();\n  });\n  it("_cap", f);\n});\n',
    'describe("x", () => {\n  it("_cap", f);\n});\n',
  ],
])("takes the tests of a name out of %s", (path, text, left) => {
  expect(trimmed(path, "", text, [{ text: "_cap", kind: "name" }], "test")).toBe(left);
});
