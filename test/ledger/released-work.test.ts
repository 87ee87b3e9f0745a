import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { mirrorOf } from "../../src/subjects/work/mirror/mirror.ts";
import { COLIBRI, Colibri, ROOT } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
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

test("a runner of 0.1.0 whose program was replaced can still save its work, and tidy after its check", async () => {
  const [workspace, temp] = [makeRepo(), scratch()];
  const base = git(workspace, "rev-parse", "HEAD");
  const identity = {
    GIT_AUTHOR_NAME: "A",
    GIT_AUTHOR_EMAIL: "a@example.com",
    GIT_COMMITTER_NAME: "A",
    GIT_COMMITTER_EMAIL: "a@example.com",
  };
  const operate = (name, request) =>
    Bun.$`${COLIBRI} workspace-git ${name} ${JSON.stringify(request)}`
      .cwd(workspace)
      .env({ ...identity, PATH: process.env.PATH, TMPDIR: temp })
      .json();
  writeFiles(workspace, { work: "work\n" });
  const clone = { objects: scratch(), shallow: "", branch: "main", start: base };
  const saved = await operate("save", { ...clone, base, message: "Work", bundle: "work.bundle" });
  expect(saved).toMatchObject({ bundled: true, unresolved: [], leftIn: [] });
  expect(git(workspace, "bundle", "list-heads", join(temp, "work.bundle"))).toStartWith(
    git(workspace, "rev-parse", "HEAD"),
  );
  writeFiles(workspace, { work: "spoilt\n", litter: "" });
  await operate("tidy", {});
  expect([git(workspace, "status", "--porcelain"), read(workspace, "work")]).toEqual(["", "work\n"]);
});

test("an attempt of format 10 that could not make its workspace is tried again", async () => {
  const { colibri } = await unpack();
  {
    using ledger = new Database(join(colibri.home, "ledger/colibri.sqlite"));
    const { id, acked } = ledger.query("SELECT id, acked FROM attempts WHERE ended_at IS NULL").get();
    const outcome = { kind: "failed", reason: "workspace_failed", detail: "No such operation." };
    const ended = { seq: acked + 1, at: 0, event: { type: "ended", outcome, bundled: false } };
    writeFiles(join(colibri.home, "tasks", ...id.split(".")), { "spool.jsonl": JSON.stringify(ended) });
  }
  await colibri.start();
  await colibri.call("dispatch.resume", {});
  const live = (await colibri.call("task.list")).tasks.find(({ title }) => title === "Live");
  expect(await colibri.finished(live)).toMatchObject({ status: "done", attempts: 2 });
});
