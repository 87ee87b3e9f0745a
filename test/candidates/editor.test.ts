import { expect, test } from "bun:test";
import { openBridge, WRITE } from "../mcp/clients.ts";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { tip } from "../work/morning.ts";
import { candidate, contest, fixWith, HALF, only } from "./shop.ts";

const OTHERWISE = fixWith("const top = 9;\nexports.clamp = (n) => Math.min(n, top);", { high: ["clamp(11)", 9] });

test("an assistant compares and chooses, but settles no dispute and overrules no decision of the operator's", async () => {
  const { colibri, submit, land } = await contest({ settings: "staging = false" });
  const task = await colibri.finished(submit({ a: HALF, b: OTHERWISE }));
  const [{ id }, b] = [task, candidate(task, "b")];
  const { use, refusal } = await openBridge(colibri, WRITE);
  expect(await use("colibri_compare_candidates", { id })).toMatchObject({
    task: { choice: { candidate: candidate(task, "a").id, disputed: true } },
    candidates: [{ agent: "a" }, { id: b.id, revision: { number: 1, grade: "proven" }, changes: { files: 2 } }],
    runs: expect.arrayContaining([expect.objectContaining({ on: b.id, result: "fails" })]),
  });
  const choice = { id, candidate: "b" };
  expect(await refusal("colibri_choose_candidate", { ...choice, candidateRevision: 2 })).toContain("no revision 2");
  const chosen = (await use("colibri_choose_candidate", { ...choice, revision: 1 })).task;
  expect(chosen.choice).toMatchObject({ candidate: b.id, by: "assistant", disputed: true });
  expect((await colibri.cli("report")).stdout).toContain("b, as an assistant chose. It fails another's tests.");

  await colibri.call("task.accept", { id });
  expect(await refusal("colibri_choose_candidate", { id, candidate: "a" })).toContain("needs the approve scope");
  await colibri.cli("choose", id, "a");
  expect(await refusal("colibri_choose_candidate", choice)).toContain("needs the approve scope");
  await land(id);
  expect((await use("colibri_scoreboard")).agents).toMatchObject([
    { agent: "a", landed: 1 },
    { agent: "b", notChosen: 1 },
  ]);
});

test("what an assistant chose does not land by itself", async () => {
  const { colibri, repo, submit, settled } = await contest({ settings: "auto_land = true" });
  const before = tip(repo);
  const task = await colibri.reaches(submit({ a: HALF, b: HALF }, { after: [only("b", WAIT_FOR_RELEASE)] }), {
    detail: "1 of its 2 candidates have finished.",
  });
  await (await openBridge(colibri, WRITE)).use("colibri_choose_candidate", { id: task.id, candidate: "a" });
  expect(await settled()).toMatchObject([{ state: "green", tasks: [task.id] }]);
  const { ready, revision, choice } = await colibri.task(task.id);
  expect([ready, revision.grade, choice.disputed, tip(repo)]).toEqual([true, "proven", undefined, before]);
});
