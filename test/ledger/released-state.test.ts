import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Colibri, ROOT } from "../support/colibri.ts";

/** The ledger formats that make-fixture.ts has kept a state directory of. None is ever changed or removed. */
const FORMATS = [9, 10];

test.each(FORMATS)("a state directory of format %d opens whole, and its work goes on", async (format) => {
  const colibri = new Colibri();
  await Bun.$`tar --extract --no-same-owner --file ${join(ROOT, `test/fixtures/state-${format}.tar.gz`)} --directory ${colibri.home}`;
  await colibri.start();

  const head = readFileSync(join(colibri.home, "head"), "utf8");
  expect((await colibri.call("audit.verify", { head })).intact).toBe(true);
  const { tasks } = await colibri.call("task.list");
  const [dependant, board, parked, failed, checked] = tasks;
  expect(checked).toMatchObject({
    title: "Checked",
    result: "checked",
    costUsd: 0.0045,
    changes: { paths: ["answer"] },
  });
  expect((await colibri.call("task.diff", { id: checked.id })).diff).toContain("+42");
  expect(failed).toMatchObject({ status: "failed", exitCode: 3 });
  expect((await colibri.call("task.create", { title: "Again", key: "board" })).task.id).toBe(board.id);
  expect((await colibri.call("schedule.list")).schedules).toMatchObject([{ name: "nightly" }]);
  expect((await colibri.call("token.list")).tokens).toMatchObject([{ name: "laptop" }]);
  expect((await colibri.call("memory.recall", { query: "cafe", scope: "global" })).results).toMatchObject([
    { sourceRef: "fixture" },
  ]);

  const [approval] = (await colibri.call("approval.list")).approvals;
  await colibri.call("approval.decide", { id: approval.id, decision: "deny" });
  await colibri.call("task.transition", { id: board.id, status: "done" });
  for (const task of [parked, dependant]) expect((await colibri.finished(task)).status).toBe("done");
  expect(readFileSync(join(colibri.workspaceOf(parked), "kept"), "utf8")).toBe("yes\n");
});

test("what retention erased before erasures were recorded passes the audit, before the upgrade and after", async () => {
  const colibri = new Colibri();
  await Bun.$`tar --extract --no-same-owner --file ${join(ROOT, "test/fixtures/state-10.tar.gz")} --directory ${colibri.home}`;
  const ledger = new Database(join(colibri.home, "ledger/colibri.sqlite"));
  ledger.run("UPDATE events SET salt = NULL, payloads = NULL WHERE seq <= 9; REPLACE INTO marks VALUES ('cleared', 9)");
  ledger.close();
  const { head, intact } = await colibri.json("audit", "verify");
  expect(intact).toBe(true);
  await colibri.start();
  expect((await colibri.cli("audit", "verify", head)).stdout).toMatch(/^Intact.*Retention has removed/);
});
