import { expect, test } from "bun:test";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { proposeRepo } from "../../src/faces/cli/commands/setup/proposals/repo.ts";
import { Colibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const TOOLS = `${join(import.meta.dir, "node_modules/.bin")}:${process.env.PATH}`;

/** Goes the way of a new user: init in the repository, start, doctor. The check fails until the task has fixed it. */
async function adopt(repo, env) {
  const colibri = new Colibri({ env });
  expect((await colibri.cli("init", { cwd: repo })).code).toBe(0);
  appendFileSync(join(colibri.home, "config.toml"), '\n[agents.coder]\nharness = "test"\n');
  await colibri.start();
  const { checks } = await colibri.json("doctor", "--repo", { cwd: repo });
  expect(checks).toMatchObject([
    { name: "setup", ok: true },
    { name: "verify", ok: false },
  ]);
  return colibri;
}

async function expectChecked(colibri, task, paths) {
  const finished = await colibri.finished(task);
  expect(finished).toMatchObject({ status: "done", result: "checked", attempts: 1, changes: { paths } });
  expect((await colibri.events(finished.id)).filter(({ phase }) => phase === "setup")).toEqual([]);
}

test("a pnpm workspace goes from init to a checked branch", async () => {
  const repo = makeRepo({
    ".npmrc": "update-notifier=false\n",
    "package.json": JSON.stringify({ private: true }),
    "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
    "packages/math/package.json": JSON.stringify({ name: "math", version: "1.0.0" }),
    "packages/math/index.js": "exports.answer = 41;\n",
    "packages/app/package.json": JSON.stringify({
      name: "app",
      dependencies: { math: "workspace:*" },
      scripts: { test: "node test.js" },
    }),
    "packages/app/test.js": 'require("assert").equal(require("math").answer, 42);\n',
  });
  const env = { PATH: TOOLS, HOME: scratch() };
  expect(Bun.spawnSync(["pnpm", "install", "--lockfile-only", "--offline"], { cwd: repo, env }).exitCode).toBe(0);
  commit(repo, {});
  const colibri = await adopt(repo, { PATH: TOOLS });
  await expectChecked(colibri, colibri.script(["write: packages/math/index.js exports.answer = 42;"], { repo }), [
    "packages/math/index.js",
  ]);
});

test("a Python project tests the workspace's code, though the user's own environment points at the checkout", async () => {
  const backend = `import os, zipfile
def build_editable(directory, config_settings=None, metadata_directory=None):
    name = "shop-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(directory, name), "w") as wheel:
        wheel.writestr("shop.pth", os.path.abspath("src"))
        wheel.writestr("shop-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n")
        wheel.writestr("shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("shop-1.dist-info/RECORD", "")
    return name
build_wheel = build_editable
`;
  const repo = makeRepo({
    ".gitignore": "__pycache__\n.venv\n",
    "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    "backend.py": backend,
    "src/shop.py": "answer = 41\n",
    "test_shop.py":
      "import shop, unittest\nclass Test(unittest.TestCase):\n    def test(self): self.assertEqual(shop.answer, 42)\n",
    ".venv/bin/python3": "#!/bin/sh\necho the checkout; exit 1\n",
  });
  const colibri = await adopt(repo, { PATH: `${repo}/.venv/bin:/usr/bin:/bin` });
  await expectChecked(colibri, colibri.script(["write: src/shop.py answer = 42  # fixed"], { repo }), ["src/shop.py"]);
});

test("tests that need PostgreSQL get one each, at the address in the copied .env", async () => {
  const repo = makeRepo({
    ".gitignore": ".env\n",
    Makefile:
      "test:\n\t. ./.env && psql -v ON_ERROR_STOP=1 $$DATABASE_URL -f schema.sql -c 'SELECT total FROM orders'\n",
    "schema.sql": "CREATE TABLE orders (id int);\n",
  });
  writeFiles(repo, { ".env": "DATABASE_URL=postgres://shop:pw@localhost:5432/shop_test\n" });
  const colibri = await adopt(repo);
  // The two differ, or one run of the check would serve both.
  const steps = (type) => [
    `write: schema.sql CREATE TABLE orders (total ${type});`,
    "run: make test",
    `run: ${WAIT_FOR_RELEASE}`,
  ];
  const tasks = await Promise.all(["int", "real"].map((type) => colibri.script(steps(type), { repo })));
  await Promise.all(tasks.map((task) => colibri.blocked(task)));
  for (const task of tasks) {
    await colibri.release(task);
    await expectChecked(colibri, task, ["schema.sql"]);
    expect(await colibri.output(task.id)).toMatch(/CREATE TABLE[\s\S]*CREATE TABLE/);
    expect(git(repo, "ls-tree", "--name-only", `colibri/${task.id}`)).not.toContain(".env");
  }
});

test.each([
  [["build.gradle"], "gradle"],
  [["settings.gradle.kts", "gradlew"], "./gradlew"],
  [["build.gradle", "pom.xml"], "mvn"],
])("a project with %j is checked by %s alone", async (files, program) => {
  const repo = makeRepo(Object.fromEntries(files.map((file) => [file, ""])));
  const { verify } = Bun.TOML.parse((await proposeRepo("shop", repo)).toml).repos.shop;
  expect(verify.split(" && ").map((command) => command.split(" ")[0])).toEqual([program]);
});
