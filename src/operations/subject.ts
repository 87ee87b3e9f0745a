import type { Subject } from "../ledger/subject.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { configuredDestinations, type Destination } from "./attention/destinations.ts";
import { attentionSubject } from "./attention/subject.ts";
import { inventorySubject } from "./inventory.ts";
import { landingSubject } from "./landing/subject.ts";
import { readMark } from "./marks.ts";
import { metricsSubject } from "./metrics.ts";
import { buildReport } from "./report.ts";
import { takeOverRestored } from "./restored.ts";
import { retentionSubject } from "./retention/subject.ts";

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
