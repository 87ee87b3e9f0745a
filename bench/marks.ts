// Times the line marks on changes of 5, 50 and 500 hunks. Usage: scripts/bun bench/marks.ts
import { startColibri } from "../test/support/colibri.ts";
import { makeRepo } from "../test/support/repo.ts";
import { bench, report } from "./support/measure.ts";

const HUNKS_IN_A_FILE = 10;

/** Each hunk corrects one function, and every `every`th function has a test. */
function project(hunks: number, every: number): Record<string, string> {
  const files: Record<string, string> = {
    "calc.test.js": 'const test = require("node:test");\nconst assert = require("assert");\n',
  };
  for (let at = 0; at < hunks; at++) {
    const file = `part${Math.floor(at / HUNKS_IN_A_FILE)}.js`;
    files[file] = `${files[file] ?? ""}exports.f${at} = () => "wrong";\n\n`;
    if (at % every === 0)
      files["calc.test.js"] += `test("f${at}", () => assert.equal(require("./${file}").f${at}(), "right"));\n`;
  }
  return files;
}

await bench(async () => {
  for (const hunks of [5, 50, 500]) {
    for (const every of [1, 10]) {
      const repo = makeRepo(project(hunks, every));
      const colibri = await startColibri();
      const marked = Promise.withResolvers<void>();
      await (await colibri.connect()).subscribe({ events: ["revision.marked"] }, () => marked.resolve());
      const { id } = await colibri.shell("sed -i s/wrong/right/ part*.js", { repo, verify: "node calc.test.js" });
      const began = performance.now();
      await marked.promise;
      const { marks } = await colibri.task(id);
      const untried = marks.marks.filter(({ verdict }: { verdict: string }) => verdict === "untried").length;
      const what = `${hunks} hunks, 1 in ${every} tested: ${marks.runs} runs, ${marks.marks.length} marked, ${untried} untried`;
      report(what, (performance.now() - began) / 1000, "s");
    }
  }
});
