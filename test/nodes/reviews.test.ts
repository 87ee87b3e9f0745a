import { expect, test } from "bun:test";
import { startGateway } from "../gateway/gateway.ts";
import { AGENTS, approves, inRound, objects, WRONG } from "../review/scripts.ts";
import { makeRepo } from "../support/repo.ts";
import { pairNode } from "./node.ts";

test("work that needs a node is reviewed on it, and its author keeps its own conversation", async () => {
  const repo = makeRepo();
  const gateway = await startGateway({
    config: `${AGENTS}[repos.shop]\npath = "${repo}"\nverify = "true"\nreviewer = "critic"\nstaging = false`,
  });
  await pairNode(gateway, "bsd", { args: ["--allow-tasks", "--capability", "freebsd"] });
  const steps = [
    ...["write: a.txt one", "---", "write: a.txt two"],
    ...inRound(0, "run: echo saw-$(cat a.txt)"),
    ...[...inRound(1, objects(WRONG)), ...inRound(2, approves())],
  ];
  const task = await gateway.finished(gateway.script(steps, { repo, capabilities: ["freebsd"] }));
  expect(task).toMatchObject({ ready: true, revision: { review: { verdict: "approved", round: 2 } } });
  expect((await gateway.output(task.id)).match(/saw-.*/g)).toEqual(["saw-one", "saw-two"]);
});
