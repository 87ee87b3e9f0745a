import { expect, test } from "bun:test";
import { chatModel, withAgent } from "../support/chat-model.ts";
import { startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { actionsOn } from "../work/morning.ts";

const CALL_USD = 0.0045;

test("each agent is charged its own part of what landed and of what did not", async () => {
  const [shop, blog] = [makeRepo(), makeRepo(undefined, "blog")];
  const others = ["strong", "free"].map(
    (name) =>
      `[agents.${name}]\nharness = "test"\nenv.WHO = "${name}"\nprovider = "local"\nmodel = "${name === "free" ? "unknown" : "small"}"`,
  );
  const rest = `escalate = "strong"\n${others.join("\n")}\n[repos.shop]\npath = "${shop}"\nstaging = false`;
  const colibri = await startColibri(withAgent(chatModel([{ text: "Hm." }]), "test", { rest }));
  const { start, land } = actionsOn(colibri, shop);
  const run = (name, params) =>
    colibri.finished(start(["model: Think", `run: echo $WHO > ${name}`], { agent: "coder", ...params }));
  const [landed, rejected, , escalated] = await Promise.all([
    run("a"),
    run("b"),
    run("c"),
    run("d", { verify: "grep strong d", maxAttempts: 2 }),
    run("e", { repo: blog, agent: "free" }),
    colibri.shell("touch f", { repo: shop }),
  ]);
  await colibri.call("task.reject", { id: rejected.id });
  await land(landed.id, escalated.id);

  const { rows, agents } = await colibri.call("scoreboard.get", {});
  expect(rows.filter(({ repo }) => repo === shop)).toEqual([
    {
      ...{
        agent: "strong",
        repo: shop,
        tasks: 1,
        landed: 1,
        rejected: 0,
        escalated: 0,
        notChosen: 0,
        dropped: 0,
        open: 0,
      },
      ...{ tries: 1, costUsd: CALL_USD, openCostUsd: 0, costPerLandedUsd: CALL_USD },
    },
    {
      ...{
        agent: "coder",
        repo: shop,
        tasks: 4,
        landed: 1,
        rejected: 1,
        escalated: 1,
        notChosen: 0,
        dropped: 0,
        open: 1,
      },
      ...{ tries: 5, costUsd: 0.0135, openCostUsd: CALL_USD, costPerLandedUsd: 0.0135 },
    },
  ]);
  expect(agents.at(-1)).toMatchObject({ agent: "free", open: 1, openCostUsd: null });
  const { stdout } = await colibri.cli("scoreboard", "--repo", shop, "--since", "1d");
  expect(stdout).toMatch(/^coder +\$0.0135 +\$0.0135 +1 +1 +1 +0 +0 +1 +4 +5$/m);
  expect(stdout).not.toContain("free");
  const later = await run("g", { agent: "strong" });
  const recent = await colibri.call("scoreboard.get", { since: later.createdAt });
  expect(recent.rows).toMatchObject([{ agent: "strong", tasks: 1, open: 1 }]);
});
