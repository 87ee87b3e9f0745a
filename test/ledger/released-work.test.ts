import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { mirrorOf } from "../../src/subjects/work/mirror/mirror.ts";
import { Colibri, ROOT } from "../support/colibri.ts";
import { scratch } from "../support/scratch.ts";
import { actionsOn, filesOn, read } from "../work/morning.ts";

/** The fixture holds its checkout. This puts that somewhere, and makes the ledger and the mirror's name agree. */
async function unpack() {
  const colibri = new Colibri();
  const repo = join(scratch(), "repo");
  await Bun.$`tar --extract --no-same-owner --file ${join(ROOT, "test/fixtures/state-10-work.tar.gz")} --directory ${colibri.home}`;
  renameSync(join(colibri.home, "repo"), repo);
  using ledger = new Database(join(colibri.home, "ledger/colibri.sqlite"));
  const was = JSON.parse(ledger.query("SELECT spec FROM attempts").get().spec).repo;
  const mirror = mirrorOf({ state: colibri.home }, repo);
  renameSync(mirrorOf({ state: colibri.home }, was.source), mirror);
  ledger.run("UPDATE tasks SET lane = replace(lane, ?, ?)", [was.source, repo]);
  ledger.run("UPDATE landings SET repo = ?", [repo]);
  ledger.run("UPDATE attempts SET spec = replace(replace(spec, ?, ?), ?, ?)", [was.mirror, mirror, was.source, repo]);
  return { colibri, repo };
}

test("work of format 10 gets revisions and lands, and its parked, live and queued tasks go on", async () => {
  const { colibri, repo } = await unpack();
  await colibri.start();
  const { land, reply, settled, whyNot } = actionsOn(colibri, repo);
  const byTitle = async () =>
    Object.fromEntries((await colibri.call("task.list")).tasks.map((task) => [task.title, task]));
  const { Landed, First, Second, Unchecked, Parked, Live, Queued } = await byTitle();
  expect(First).toMatchObject({
    ready: true,
    revision: { number: 1, head: First.head, grade: "passes", summary: "Remember the sheep." },
  });
  expect(await colibri.task(Second.id)).toMatchObject({ ready: true, includes: [{ id: First.id }] });
  expect([await whyNot(Landed), await whyNot(Unchecked)]).toEqual(["landed", "unchecked"]);
  await colibri.cli("reject", First.id);
  expect(await whyNot(Second)).toBe("held_back");
  await colibri.cli("reject", "--undo", First.id);

  await colibri.call("dispatch.resume", {});
  expect((await reply(Parked, "write: answered yes")).changes.paths).toEqual(["answered", "parked"]);
  expect((await colibri.finished(Live)).changes.paths).toEqual(["late", "live"]);
  expect((await colibri.finished(Queued)).changes.paths).toEqual(["queued"]);
  await settled();
  expect((await land("--ready")).map(({ state }) => state)).toEqual(Array(5).fill("landed"));
  expect(filesOn(repo).join(" ")).toBe("README.md answered first landed late live parked queued second");
  expect(read(repo, "queued")).toBe("one\n");
  expect((await colibri.call("audit.verify")).intact).toBe(true);
});
