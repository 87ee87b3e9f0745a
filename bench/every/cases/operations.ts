import { join } from "node:path";
import { removeTree } from "../../../src/ground/host/files.ts";
import { scratch } from "../../../test/support/scratch.ts";
import type { Case } from "../scene.ts";
import { finished } from "./tasks.ts";

export const operationCases: Record<string, Case> = {
  async landing(on) {
    const { id } = await finished(on);
    await on.call("landing.propose", { id, into: "main", url: "https://example.com/pull/1" });
    const { landings } = await on.call("landing.start", { ids: [(await finished(on)).id] });
    const { landing } = await on.call("landing.wait", { id: landings[0].id });
    if (landing.state !== "landed") throw new Error(landing.detail);
    await on.cli("land", (await finished(on)).id);
  },

  async "the morning's decisions"(on) {
    const { id } = await finished(on);
    await on.call("landing.plan", { repo: on.repo });
    await on.call("task.reject", { id });
    await on.call("task.accept", { id });
    await on.cli("accept --undo", id);
    await on.cli("reject", id);
    await on.tool("reject_task", { id: (await finished(on)).id });
    await on.call("pull.refresh");
  },

  async notices(on) {
    await on.call("notify.test");
    await on.cli("notify test");
  },

  async retention(on) {
    await on.call("retention.sweep");
    await on.cli("gc");
  },

  async "the audit"(on) {
    const { intact, problem } = await on.call("audit.verify");
    if (!intact) throw new Error(problem);
    await on.cli("audit verify");
  },

  async backups(on) {
    const directory = scratch();
    const file = join(directory, "backup.tar.gz");
    await on.cli("backup", file);
    await on.cli("restore", file, { env: { COLIBRI_HOME: join(directory, "restored") } });
    removeTree(directory);
  },
};
