import { expect, test } from "bun:test";
import { startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { fact, memoryOf } from "./support.ts";

test("the four verbs work from the command line, and text stays text", async () => {
  const repo = makeRepo();
  const colibri = await startColibri({ config: `[repos.shop]\npath = "${repo}"` });
  const memory = (...args) => colibri.cli("memory", ...args);
  const note = ["Carts \x1b[2Jlive in Redis", "--fact", "cart | stored_in | Redis", "--source", "adr-7"];
  const { id } = await colibri.json("memory", "remember", ...note, "--repo", "shop");
  const { stdout } = await memory("recall", "where", "are", "carts", "--repo", repo);
  expect(stdout).toContain(`repo:${repo}, by operator, from adr-7\n  Carts \\e[2Jlive in Redis`);
  expect(stdout).toContain("cart | stored_in | Redis");
  expect((await memory("sparql", "SELECT ?place { :cart :stored_in ?place }")).stdout).toBe("place\nRedis\n");

  const corrected = await colibri.json("memory", "improve", id, "--text", "-", { stdin: "Carts live in Postgres" });
  expect((await memory("improve", corrected.id, "--unhelpful")).code).toBe(0);
  expect((await memory("show", corrected.id)).stdout).toMatch(/feedback -1.*Postgres.*superseded by.*Redis/s);
  expect((await memory("list")).stdout).toMatch(/Postgres\n.*\(superseded\)/);
  expect((await memory("improve", "--merge")).stdout).toBe("Merged 0 near-duplicates.\n");
  expect((await memory("improve", id)).code).toBe(2);
  expect((await memory("forget", corrected.id)).stdout).toBe(`Forgot ${corrected.id}, ${id}.\n`);
  expect((await memory("forget", id)).code).toBe(4);
  expect((await memory("rebuild", "txt")).stderr).toContain("Allowed choices are text, graph");
  expect((await memory("recall", "carts")).stdout).toBe("Nothing found.\n");
});

test("an export imports to the same records, once, however the file was saved", async () => {
  const [from, to] = await Promise.all([startColibri(), startColibri()]);
  const { remember, call } = memoryOf(from);
  await Promise.all(
    Array.from({ length: 250 }, (_, no) => remember(`né\u2028${no} `.repeat(no * 5 + 1), { thread: "t" })),
  );
  const first = await remember("on", { scope: "s", facts: [fact("a", "b", "c")] });
  const { id: second } = await call("improve", { action: "correct", id: first, text: "off" });
  const { id } = await call("improve", { action: "correct", id: second, text: "on", facts: [fact("a", "b", "c")] });
  await call("improve", { action: "feedback", id, helped: true });
  const { stdout: exported } = await from.cli("memory", "export");

  const stdin = `\ufeff${exported.replaceAll("\n", "\r\n\r\n")}`;
  expect(await to.json("memory", "import", "-", { stdin })).toEqual({ imported: 253, skipped: 0 });
  expect(await to.json("memory", "import", "-", { stdin })).toEqual({ imported: 0, skipped: 253 });
  expect((await to.cli("memory", "export")).stdout).toBe(exported);
  expect(await memoryOf(to).recall("on off", { scope: "s" })).toEqual(["on"]);
});

test("a bad line is named, and nothing is imported", async () => {
  const colibri = await startColibri();
  const { code, stderr } = await colibri.cli("memory", "import", "-", { stdin: '{"text":"fine"}\n\n{"txt":"x"}\n' });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/line 3: .*text/)]);
  expect((await colibri.cli("memory", "export")).stdout).toBe("");
});
