import { expect, test } from "bun:test";
import { startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";

const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");
const byPath = ({ files }) => Object.fromEntries(files.map((file) => [file.path, file]));

test("a change is given file by file, and neither a binary nor a lockfile crowds the others out", async () => {
  const colibri = await startColibri();
  const repo = makeRepo({
    ".gitattributes": "api/** linguist-generated\n",
    "old name.txt": numbered(120),
    "ends.txt": "one\ntwo\n",
    "gone.txt": "bye\n",
    link: "a file\n",
    "run.sh": "true\n",
  });
  const script = String.raw`
    head -c 7000000 /dev/urandom > a.bin; mv 'old name.txt' 'new "näme".txt'; echo more >> 'new "näme".txt'
    printf 'one\r\ntwo' > ends.txt; rm gone.txt link; ln -s ends.txt link; chmod +x run.sh; touch empty
    seq 3 > package-lock.json; seq 3 > file-lock.ts; mkdir api; seq 3 > api/client.ts; seq 30000 > long.csv
    printf 'a\ndiff --git a/x b/x\n@@ -1 +1 @@\n' > forged.txt; echo 'z.ts linguist-generated' >> .gitattributes; echo z > z.ts`;
  const { id, changes, branch } = await colibri.shell(script, { repo });
  const answer = await colibri.call("task.files", { id });
  const files = byPath(answer);

  expect(files["a.bin"]).toMatchObject({ binary: true, new: { bytes: 7_000_000 } });
  expect(files['new "näme".txt']).toMatchObject({ oldPath: "old name.txt", insertions: 1, deletions: 0 });
  expect(files['new "näme".txt'].patch).toEndWith(" line 120\n+more\n");
  expect(files["ends.txt"].patch).toBe("@@ -1,2 +1,2 @@\n-one\n-two\n+one\r\n+two\n\\ No newline at end of file\n");
  expect(files["forged.txt"].patch).toBe("@@ -0,0 +1,3 @@\n+a\n+diff --git a/x b/x\n+@@ -1 +1 @@\n");
  expect(files["gone.txt"].new).toBeUndefined();
  expect(files.link.patch).toMatch(/-a file\n@@ .*\n\+ends.txt/);
  expect(files["run.sh"]).toMatchObject({ old: { mode: "100644" }, new: { mode: "100755" }, patch: "" });
  expect(files["z.ts"].patch).toBe("@@ -0,0 +1 @@\n+z\n");
  const folded = answer.files.filter((file) => file.folded).map(({ path, folded, patch }) => [path, folded, patch]);
  expect(folded).toEqual([
    ["api/client.ts", "generated", undefined],
    ["long.csv", "large", undefined],
    ["package-lock.json", "lockfile", undefined],
  ]);
  const asked = await colibri.call("task.files", { id, paths: ["package-lock.json"] });
  expect(asked.files.map(({ patch }) => patch)).toEqual(["@@ -0,0 +1,3 @@\n+1\n+2\n+3\n"]);

  const stat = git(repo, "diff", "--shortstat", "main", branch).match(/\d+/g).map(Number);
  const sum = (column) => answer.files.reduce((total, file) => total + file[column], 0);
  expect([changes.files, changes.insertions, changes.deletions]).toEqual(stat);
  expect([answer.files.length, sum("insertions"), sum("deletions")]).toEqual(stat);

  const read = async (path, side) => atob((await colibri.call("task.file", { id, path, side })).base64);
  expect(await read('new "näme".txt', "old")).toBe(numbered(120));
  expect((await read("a.bin", "new")).length).toBe(7_000_000);
  expect(await read("gone.txt", "new").catch(String)).toContain("gone.txt was deleted");
  expect(await read("../config.toml", "new").catch(String)).toContain("does not change");
});

test("comments reach the agent as one message with their places, or not at all", async () => {
  const colibri = await startColibri();
  const repo = makeRepo({ "a.txt": numbered(5) });
  const steps = ["run: sed -i 's/line 2/second/' a.txt", "---", "write: b.txt b", `run: ${WAIT_FOR_RELEASE}`];
  const task = await colibri.finished(colibri.script(steps, { repo }));
  const { id } = task;
  const refusal = (params) => colibri.call("task.reply", { id, ...params }).catch(({ message }) => message);
  const on = (place) => ({ comments: [{ path: "a.txt", text: "Why?", ...place }] });
  expect(await refusal({})).toContain("unless there are comments");
  expect(await refusal(on({ line: 6 }))).toContain("a.txt:6 is past the end of the file, which has 5 lines");
  expect(await refusal(on({ line: 3, endLine: 2 }))).toContain("ends before it starts");
  expect(await refusal(on({ path: "README.md" }))).toContain("does not change README.md");
  expect(await refusal({ text: "More", revision: 2 })).toContain("has no revision 2");
  expect(await refusal({ text: "More", status: "waiting" })).toContain("is done now, so this was refused");
  expect((await colibri.task(id)).status).toBe("done");

  const comments = [
    { path: "a.txt", line: 2, endLine: 3, text: "Use digits." },
    { path: "a.txt", line: 2, side: "old", text: "This was right." },
    { path: "a.txt", text: "Rename the file." },
  ];
  await colibri.call("task.reply", { id, text: "Nearly.", comments, revision: 1, status: "done" });
  await colibri.blocked(task);
  const prompts = (await colibri.events(id)).filter(({ type }) => type === "prompt");
  expect(prompts.at(-1).text).toContain(
    [
      "Nearly.",
      "The operator left 3 comments on your change:",
      "1. a.txt:2-3\n> second\n> line 3\nUse digits.",
      "2. a.txt:2 (before the change)\n> line 2\nThis was right.",
      "3. a.txt\nRename the file.",
    ].join("\n\n"),
  );

  const running = await colibri.call("task.files", { id });
  expect([running.live, byPath(running)["b.txt"].patch]).toEqual([true, "@@ -0,0 +1 @@\n+b\n"]);
  await colibri.release(task);
  await colibri.reaches(task, { status: "done", revision: { number: 2 } });
  expect(Object.keys(byPath(await colibri.call("task.files", { id, since: 1 })))).toEqual(["b.txt"]);
  expect(Object.keys(byPath(await colibri.call("task.files", { id, revision: 1 })))).toEqual(["a.txt"]);
});
