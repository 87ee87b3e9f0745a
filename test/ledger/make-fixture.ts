// Writes test/fixtures/state-FORMAT.tar.gz: a state directory with something of each kind in it.
// Run it when a release has a new migration.
import { Database } from "bun:sqlite";
import { join } from "node:path";
import { chatModel, withAgent } from "../support/chat-model.ts";
import { ROOT, startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { runCleanups } from "../support/scratch.ts";
import { until } from "../support/until.ts";

const { config, env } = withAgent(chatModel([{ text: "Hello." }]), "test", {
  top: 'approvals = { park_after = "1ms", expire_after = "5200w" }',
});
const colibri = await startColibri({ config, env: { ...env, PATH: "/usr/bin:/bin" } });

const steps = ["model: hi", "write: answer 42"];
await colibri.finished(
  colibri.script(steps, { title: "Checked", agent: "coder", repo: makeRepo(), verify: "test -e answer" }),
);
await colibri.shell("exit 3", { title: "Failed" });
const held = await colibri.script(["write: kept yes", "run: cat ~/.ssh/planted", "say: Resumed."], { title: "Parked" });
await colibri.reaches(held, { reason: "approval" });
const { task: first } = await colibri.call("task.create", { title: "On the board", key: "board" });
await colibri.intake({ title: "Dependant", command: ["true"], dependsOn: [first.id] });
await colibri.call("schedule.create", {
  name: "nightly",
  cron: "0 3 * * *",
  timezone: "UTC",
  task: { title: "Nightly" },
});
await colibri.call("schedule.pause", { name: "nightly" });
await colibri.call("memory.remember", { text: "The tests need a café", scope: "global", sourceRef: "fixture" });
await colibri.call("token.create", { name: "laptop", scopes: ["read"] });
await until(() => colibri.runners().length === 0);
await Bun.write(join(colibri.home, "head"), (await colibri.call("audit.verify")).head);
await colibri.kill("SIGTERM");

const ledger = new Database(join(colibri.home, "ledger/colibri.sqlite"));
const { user_version: format } = ledger.query("PRAGMA user_version").get();
ledger.close();
const archive = join(ROOT, "test/fixtures", `state-${format}.tar.gz`);
await Bun.$`tar --create --gzip --file ${archive} --owner=0 --group=0 --numeric-owner --exclude=./stderr --directory ${colibri.home} .`;
await runCleanups();
