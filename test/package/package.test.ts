import { expect, test } from "bun:test";
import { copyFileSync, cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { COLIBRI, ROOT, startColibri } from "../support/colibri.ts";
import { git } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const INSTALL_MS = 600_000;

async function run(cwd, argv, env = process.env) {
  const child = Bun.spawn(argv, { cwd, env, stderr: "pipe" });
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  if (code !== 0) throw new Error(`${argv.join(" ")} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

async function expectDemo(program) {
  const { tasks, history, audit } = JSON.parse(
    await run(scratch(), [program, "demo", "--json"], { PATH: process.env.PATH, HOME: scratch() }),
  );
  expect(tasks).toMatchObject([
    { ready: true, revision: { number: 1, grade: "proven" } },
    { ready: false, revision: { grade: "altered" } },
    { ready: true, revision: { number: 1, grade: "proven" } },
    { ready: true, revision: { number: 2, grade: "proven" } },
  ]);
  expect(history.map((line) => line.split(" ")[1])).toEqual(["Thank", "Show", "Fix", "Open"]);
  expect(audit.intact).toBe(true);
}

async function install(source) {
  const project = scratch({ "package.json": '{ "private": true, "type": "module" }' });
  await run(project, ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund", "--allow-git=all", source]);
  return project;
}

test("the standalone program runs the demo alone in an empty directory", async () => {
  const alone = join(scratch(), "colibri");
  copyFileSync(COLIBRI, alone);
  await expectDemo(alone);
});

test(
  "the packed package runs the demo, and its client works on Node, with types",
  async () => {
    const packed = scratch();
    const [{ filename }] = JSON.parse(await run(ROOT, ["npm", "pack", "--json", "--pack-destination", packed]));
    const project = await install(join(packed, filename));
    await expectDemo(join(project, "node_modules/.bin/colibri"));

    const source = `import { connect } from "colibri";
    const client = await connect();
    const { task } = await client.call("task.create", { title: "From Node" });
    console.log(task.title);
    // @ts-expect-error A title is required.
    await client.call("task.create", {}).catch((error) => console.log(error.code));
    client.close();`;
    writeFiles(project, { "use.js": source, "use.ts": source });
    const colibri = await startColibri();
    expect(await run(project, ["node", "use.js"], colibri.env)).toBe("From Node\nINVALID_PARAMS\n");
    await run(project, [
      join(ROOT, "node_modules/.bin/tsc"),
      "--noEmit",
      "--strict",
      "--module",
      "nodenext",
      "--target",
      "es2022",
      "use.ts",
    ]);
  },
  INSTALL_MS,
);

test(
  "an install from a git URL runs the demo",
  async () => {
    const repo = scratch();
    const files = git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
    for (const file of files.filter((path) => path && existsSync(join(ROOT, path))))
      cpSync(join(ROOT, file), join(repo, file));
    for (const args of [
      ["init", "--quiet"],
      ["add", "--all"],
      ["commit", "--quiet", "--message", "All"],
    ])
      git(repo, ...args);
    await expectDemo(join(await install(`git+file://${repo}`), "node_modules/.bin/colibri"));
  },
  INSTALL_MS,
);
