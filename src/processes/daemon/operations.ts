import { readMark } from "../../ground/ledger/marks.ts";
import type { Subject } from "../../ground/ledger/subject.ts";
import { inventorySubject } from "../../subjects/dispatch/inventory.ts";
import { configuredDestinations, type Destination } from "../../subjects/notices/destinations.ts";
import { attentionSubject } from "../../subjects/notices/subject.ts";
import { buildReport } from "../../subjects/report/report.ts";
import { retentionSubject } from "../../subjects/retention/subject.ts";
import type { Tasks } from "../../subjects/tasks/tasks.ts";
import { landingSubject } from "../../subjects/work/landing/subject.ts";
import { metricsSubject } from "./metrics.ts";
import { takeOverRestored } from "./restored.ts";

/** `moreDestinations` gives places for notices beyond those in the config, and is asked afresh at each use. */
export function operationSubject(tasks: Tasks, moreDestinations: () => Destination[] = () => []): Subject {
  const { clock, config, ledger } = tasks;
  const parts = [
    landingSubject(tasks),
    attentionSubject(tasks, () => [...configuredDestinations(config.current, clock), ...moreDestinations()]),
    retentionSubject(tasks),
    inventorySubject(tasks),
    metricsSubject(tasks),
  ];
  return {
    handlers: {
      ...Object.assign({}, ...parts.map(({ handlers }) => handlers)),
      "report.get": { read: (params) => buildReport(tasks, params) },
    },
    async prepare() {
      if (readMark(ledger, "restored") !== undefined) await ledger.write((tx) => takeOverRestored(tasks, tx));
      for (const part of parts) await part.prepare?.();
    },
    start() {
      for (const part of parts) part.start?.();
    },
    async stop() {
      for (const part of parts) await part.stop?.();
    },
  };
}
