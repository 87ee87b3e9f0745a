import { expect, test } from "bun:test";
import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { Colibri, ROOT } from "../support/colibri.ts";
import { commit, makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { PATH, PROJECTS } from "./projects.ts";

const PATIENCE_MS = 400_000;
/** How this machine reaches its registries, and where its Rust is. */
const MACHINE = Object.fromEntries(
  Object.entries(process.env).filter(([name]) =>
    /^(\w*(_CERT\w*|CA_BUNDLE|CA_CERTS)|JAVA_HOME|https?_proxy)$/i.test(name),
  ),
);
// The Maven project's own tests need it set.
const JAVA_HOME = join(realpathSync(Bun.which("java")), "../..");
const env = { JAVA_HOME, ...MACHINE, PATH, RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup") };

/** Goes the way of a new user, who edits nothing: init in the repository, start, doctor. */
async function adopt(repo, path = PATH) {
  const colibri = new Colibri({ env: { ...env, PATH: path } });
  expect((await colibri.cli("init", { cwd: repo })).code).toBe(0);
  await colibri.start();
  const { checks } = await colibri.json("doctor", "--repo", { cwd: repo });
  expect(checks.filter(({ ok }) => !ok)).toEqual([]);
  expect(checks.map(({ name }) => name)).toEqual(["setup", "verify"]);
  return colibri;
}

async function expectChecked(colibri, repo, steps, paths) {
  const { id } = await colibri.script(steps, { repo, maxAttempts: 1 });
  await colibri.call("task.wait", { id, timeoutMs: PATIENCE_MS });
  const events = await colibri.events(id);
  expect(events.filter(({ failed, decision = "allow" }) => failed || decision !== "allow")).toEqual([]);
  const task = await colibri.task(id);
  expect(task).toMatchObject({ status: "done", result: "checked", changes: { paths } });
  return task;
}

test.each(Object.keys(PROJECTS))(
  "%s: a public project is set up and checked, and an agent adds and upgrades its dependencies",
  async (name) => {
    const { fetch, add, upgrade, use, changed } = PROJECTS[name];
    const repo = makeRepo({});
    const options = { cwd: repo, env: { ...env, HOME: scratch(), T: scratch() }, stdout: "ignore", stderr: "pipe" };
    const fetching = Bun.spawn(["sh", "-c", fetch], options);
    expect(await fetching.exited, await fetching.stderr.text()).toBe(0);
    commit(repo, {});
    const steps = [add, upgrade, use].map((command) => `run: ${command}`);
    await expectChecked(await adopt(repo), repo, steps, changed);
  },
  PATIENCE_MS,
);

const gradleTest = (name, sum) =>
  `class ${name} { @org.junit.jupiter.api.Test void adds() {
  org.junit.jupiter.api.Assertions.assertEquals(${sum}); } }`.replaceAll("\n", "");

test(
  "gradle: a project is set up and checked, and its tests prove a change that needs a new dependency",
  async () => {
    const repo = makeRepo({
      ".gitignore": "build\n.gradle\n",
      "settings.gradle": "rootProject.name = 'sums'\n",
      "build.gradle": `plugins { id 'java' }
        repositories { mavenCentral() }
        dependencies {
          testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
          testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.10.2'
        }\ntest { useJUnitPlatform() }\n`,
      "src/main/java/Sums.java": "class Sums { static int add(int a, int b) { return a; } }\n",
      "src/test/java/ZeroTest.java": gradleTest("ZeroTest", "1, Sums.add(1, 0)"),
    });
    const steps = [
      `run: echo "dependencies { implementation 'org.slf4j:slf4j-api:1.7.36' }" >> build.gradle`,
      "run: sed -i 's/return a;/org.slf4j.Logger log; return a + b;/' src/main/java/Sums.java",
      `write: src/test/java/TwoTest.java ${gradleTest("TwoTest", "3, Sums.add(1, 2)")}`,
      "run: gradle test && gradle --stop",
    ];
    const paths = ["build.gradle", "src/main/java/Sums.java", "src/test/java/TwoTest.java"];
    const colibri = await adopt(repo, `${join(import.meta.dir, "node_modules/.gradle/bin")}:${PATH}`);
    const { revision } = await expectChecked(colibri, repo, steps, paths);
    expect(revision).toMatchObject({ grade: "proven", evidence: { newlyPass: { names: ["TwoTest > adds()"] } } });
  },
  PATIENCE_MS,
);

test(
  "a project's tests drive Chromium, and reach a registry with Node's own fetch",
  async () => {
    const { version } = await Bun.file(join(ROOT, "node_modules/playwright-core/package.json")).json();
    const repo = makeRepo({
      "package.json": JSON.stringify({
        scripts: { test: "node test.mjs" },
        dependencies: { "playwright-core": version },
      }),
      "test.mjs": `import assert from "node:assert";
        import { execSync } from "node:child_process";
        import { createServer } from "node:http";
        import { chromium } from "playwright-core";
        const ask = (command) => String(execSync(command)).trim();
        assert.equal((await (await fetch(new URL("ms", ask("npm config get registry")))).json()).name, "ms");
        const page = "<button onclick='this.innerText = 6 * 7'>Press</button>";
        const server = createServer((_, reply) => reply.setHeader("content-type", "text/html").end(page)).listen(3000);
        assert.equal(await (await fetch("http://localhost:3000")).text(), page);
        const browser = await chromium.launch({ executablePath: ask("command -v chromium") });
        const tab = await browser.newPage();
        await tab.goto("http://localhost:3000");
        await tab.click("button");
        assert.equal(await tab.innerText("button"), "42");
        await browser.close();
        process.exit();`,
    });
    await expectChecked(await adopt(repo), repo, ["write: a.txt a"], ["a.txt"]);
  },
  PATIENCE_MS,
);
