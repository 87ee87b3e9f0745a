import { expect, test } from "bun:test";
import { startGateway } from "../gateway/gateway.ts";
import { COLIBRI } from "../support/colibri.ts";
import { commit, makeRepo } from "../support/repo.ts";
import { filesOn } from "../work/morning.ts";
import { pairNode } from "./node.ts";

const WORKER = ["--allow-tasks", "--capability", "freebsd"];

test("work that needs a node is checked and landed on it, and a landing says when it waits for one", async () => {
  const repo = makeRepo();
  const gateway = await startGateway({
    config: `[repos.shop]\npath = "${repo}"\nverify = "test -e made"\nstaging = false`,
  });
  const node = await pairNode(gateway, "bsd", { args: WORKER });
  const task = await gateway.shell("touch made", { repo, capabilities: ["freebsd"] });
  expect(task).toMatchObject({ result: "checked", ready: true });

  await node.kill();
  commit(repo, { mine: "" });
  const landing = Bun.spawn([COLIBRI, "land", task.id], { env: gateway.env, stdout: "ignore", stderr: "pipe" });
  const { value } = await landing.stderr.getReader().read();
  expect(new TextDecoder().decode(value)).toContain("Node bsd is not connected.");
  expect(filesOn(repo)).not.toContain("made");

  await node.run(...WORKER).says("connected");
  expect(await landing.exited).toBe(0);
  expect(filesOn(repo)).toEqual(["README.md", "made", "mine"]);
});
