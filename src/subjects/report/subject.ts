import { checkTimezone, parseTime } from "../../ground/config/time.ts";
import { readMark, setMark } from "../../ground/ledger/marks.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Subject } from "../../ground/ledger/subject.ts";
import type { Report } from "../../ground/protocol/methods/operations.ts";
import type { Cost } from "../cost/cost.ts";
import { withCurrent } from "../tasks/listing.ts";
import { listedViewOf } from "../tasks/view.ts";
import { resolveCheckout } from "../work/mirror/pin.ts";
import { buildReport, DEFAULT_LIMIT, latestWork, openWork } from "./report.ts";
import { buildScoreboard } from "./scoreboard.ts";

export function reportSubject(cost: Cost, undelivered: (reader: Reader) => Report["undelivered"]): Subject {
  const { tasks } = cost;
  const { ledger } = tasks;
  return {
    handlers: {
      "report.clear": {
        write(tx, { until = tx.now }, caller) {
          // Neither a page that was left open nor a clock that was ahead may hide what is still to come.
          const since = Math.min(Math.max(until, readMark(tx, "reported") ?? 0), tx.now);
          setMark(tx, "reported", since);
          tx.emit("report.cleared", { until: since, by: caller.name });
          return { since };
        },
      },
      "task.open": {
        read: ({ limit = DEFAULT_LIMIT }) =>
          withCurrent(
            tasks,
            () => ({ rows: openWork(ledger, limit + 1) }),
            ({ rows }) => ({
              tasks: rows.slice(0, limit).map((row) => listedViewOf(tasks, row)),
              more: rows.length > limit,
            }),
          ),
      },
      "scoreboard.get": {
        async read({ repo, since = 0, timezone }) {
          const clock = { now: tasks.clock.now(), timezone: checkTimezone(timezone), direction: "past" } as const;
          return buildScoreboard(ledger, {
            repo: repo && (await resolveCheckout(tasks, repo)),
            since: typeof since === "number" ? since : parseTime(since, clock),
          });
        },
      },
      "report.get": {
        read: (params) =>
          withCurrent(
            tasks,
            () => latestWork(ledger, params.limit),
            (latest) => ({ ...buildReport(cost, params, latest), undelivered: undelivered(ledger) }),
          ),
      },
    },
  };
}
