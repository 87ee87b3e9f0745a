import type { Reader } from "../../ground/ledger/sql.ts";
import type { Subject } from "../../ground/ledger/subject.ts";
import type { Report } from "../../ground/protocol/methods/operations.ts";
import { endedBetween } from "../tasks/queries.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { buildReport, DEFAULT_LIMIT, openWork } from "./report.ts";

export function reportSubject(tasks: Tasks, undelivered: (reader: Reader) => Report["undelivered"]): Subject {
  const { ledger } = tasks;
  return {
    handlers: {
      "report.get": {
        async read(params) {
          const { limit = DEFAULT_LIMIT } = params;
          await tasks.lifecycle.catchUp([
            ...openWork(ledger, limit),
            ...endedBetween(ledger, "failed", 0, Infinity, limit),
            ...endedBetween(ledger, "done", 0, Infinity, limit),
          ]);
          return { ...buildReport(tasks, params), undelivered: undelivered(ledger) };
        },
      },
    },
  };
}
