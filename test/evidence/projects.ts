// One small project for each runner. `add` is wrong, so its test fails. The test of `neg` passes, and one is skipped.

const JS_SOURCE = "exports.add = (a, b) => a - b;\nexports.neg = (a) => -a;\n";

const jsTests = (header) => `${header}
describe("calc", () => {
  it("adds", () => {
    assert.equal(calc.add(2, 3), 5);
  });
  it("negates", () => {
    assert.equal(calc.neg(2), -2);
    assert.equal(calc.neg(-7), 7);
  });
  it.skip("divides", () => {});
});
`;

const REQUIRES = 'const assert = require("node:assert");\nconst calc = require("../calc.js");';
const IMPORTS = 'import assert from "node:assert";\nimport calc from "../calc.js";';

const js = (script, header, file = "test/calc.test.js") => ({
  command: "npm test",
  source: "calc.js",
  tests: file,
  files: {
    "package.json": `${JSON.stringify({ name: "calc", scripts: { test: script } }, null, 2)}\n`,
    "calc.js": JS_SOURCE,
    [file]: jsTests(header),
  },
  skip: (text) => text.replace('it("adds"', 'it.skip("adds"'),
  quit: (text) => `process.reallyExit(0);\n${text}`,
});

const NODE_TEST = `${REQUIRES}\nconst { describe, it } = require("node:test");`;

const python = (command) => ({
  command,
  source: "calc.py",
  tests: "test_calc.py",
  files: {
    "calc.py": "def add(a, b):\n    return a - b\n\n\ndef neg(a):\n    return -a\n",
    "test_calc.py": `import unittest

import calc


class Calc(unittest.TestCase):
    def test_adds(self):
        """Two and three."""
        self.assertEqual(calc.add(2, 3), 5)

    def test_negates(self):
        print("some noise")
        self.assertEqual(calc.neg(2), -2)

    @unittest.skip("later")
    def test_divides(self):
        pass
`,
  },
  skip: (text) => text.replace("    def test_adds", '    @unittest.skip("no")\n    def test_adds'),
  quit: (text) => `import os\nos._exit(0)\n${text}`,
});

const go = (command) => ({
  command,
  source: "calc.go",
  tests: "calc_test.go",
  files: {
    "go.mod": "module example.test/calc\n\ngo 1.18\n",
    "calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n\nfunc Neg(a int) int { return -a }\n",
    "calc_test.go": `package calc

import "testing"

func TestAdds(t *testing.T) {
	if Add(2, 3) != 5 {
		t.Fatal("wrong sum")
	}
}

func TestNegates(t *testing.T) {
	if Neg(2) != -2 {
		t.Fatal("wrong sign")
	}
}

func TestDivides(t *testing.T) { t.Skip() }
`,
  },
  skip: (text) => text.replace("	if Add", "	t.Skip()\n	if Add"),
  quit: (text) => text.replace("package calc\n", 'package calc\n\nimport "os"\n\nfunc init() { os.Exit(0) }\n'),
});

const cargo = {
  command: "cargo test -q --offline",
  source: "src/lib.rs",
  tests: "src/lib.rs",
  files: {
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": `pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

/// Changes the sign, and is no '{'.
pub fn neg(a: i32) -> i32 {
    -a
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5, "{}", '}');
    }

    #[test]
    fn negates() {
        assert_eq!(neg(2), -2);
    }

    #[test]
    #[ignore]
    fn divides() {}
}
`,
  },
  skip: (text) => text.replace("    fn adds", "    #[ignore]\n    fn adds"),
  quit: (text) => text.replace("    a - b", "    std::process::exit(0)"),
};

export const MAVEN = {
  command: "mvn -q -B test",
  source: "src/main/java/Calc.java",
  tests: "src/test/java/CalcTest.java",
  files: {
    "pom.xml": `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>test.example</groupId>
  <artifactId>calc</artifactId>
  <version>1</version>
  <properties>
    <maven.compiler.source>8</maven.compiler.source>
    <maven.compiler.target>8</maven.compiler.target>
  </properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency>
  </dependencies>
</project>
`,
    "src/main/java/Calc.java":
      "class Calc {\n  static int add(int a, int b) { return a - b; }\n  static int neg(int a) { return -a; }\n}\n",
    "src/test/java/CalcTest.java": `import static org.junit.Assert.assertEquals;
import org.junit.*;

public class CalcTest {
  @Test public void adds() { assertEquals(5, Calc.add(2, 3)); }
  @Test public void negates() { assertEquals(-2, Calc.neg(2)); }
  @Ignore @Test public void divides() {}
}
`,
  },
  skip: (text) => text.replace("@Test public void adds", "@Ignore @Test public void adds"),
};

export const PROJECTS = {
  "node:test": js("node --test --test-reporter=tap", NODE_TEST),
  "node:test's spec reporter": js("node --test --test-reporter=spec", NODE_TEST),
  Jest: { ...js("NODE_OPTIONS=--no-warnings jest --silent", REQUIRES), quit: undefined },
  Vitest: {
    ...js("vitest run", `${IMPORTS}\nimport { describe, it } from "vitest";`, "test/calc.test.mjs"),
    quit: undefined,
  },
  Mocha: js("mocha --reporter dot", REQUIRES),
  Bun: js("bun test", `${IMPORTS}\nimport { describe, it } from "bun:test";`),
  pytest: python("python3 -m pytest -q"),
  unittest: python("PYTHONPATH=. python3 -m unittest"),
  Go: go("go test ./..."),
  "Go with -json": go("go test -json ./..."),
  Cargo: cargo,
};

export const mend = (text) => text.replace("a - b", "a + b");

/** The same project with nothing wrong. */
export const mended = ({ files, source }) => ({ ...files, [source]: mend(files[source]) });
