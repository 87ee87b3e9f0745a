import { VERSION } from "../../ground/host/self.ts";
import { ColibriError, messageOf } from "../../ground/protocol/errors.ts";
import { spendSince } from "../../subjects/cost/totals.ts";
import { countPending } from "../../subjects/notices/outbox.ts";
import { ledgerBytes } from "../../subjects/retention/logs.ts";
import { countActive } from "../../subjects/schedules/row.ts";
import { currentLoad } from "../../subjects/tasks/attempt-row.ts";
import { countTasks } from "../../subjects/tasks/counts.ts";
import type { Lifecycle, Reacting } from "../../subjects/tasks/lifecycle.ts";
import type { Tasks } from "../../subjects/tasks/tasks.ts";

const CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

/** One number, or one for each value of a label. */
type Samples = number | [label: string, values: Iterable<[string, number]>];

function family(name: string, help: string, samples: Samples): string {
  const quoted = (text: string): string => `"${text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const lines =
    typeof samples === "number"
      ? [`${name} ${samples}`]
      : [...samples[1]].map(([value, number]) => `${name}{${samples[0]}=${quoted(value)}} ${number}`);
  const type = name.endsWith("_total") ? "counter" : "gauge";
  return `${[`# HELP ${name} ${help}`, `# TYPE ${name} ${type}`, ...lines].join("\n")}\n`;
}

/** Metrics over the socket, and over HTTP when a port is configured. */
export function metricsSubject(tasks: Tasks): Reacting<"reported"> {
  const { config, ledger, log } = tasks;
  const ended = new Map(["done", "failed", "parked", "stopped"].map((outcome) => [outcome, 0]));
  const reported: Lifecycle["reported"] = (tx, _attempt, event) => {
    if (event.type !== "ended") return;
    tx.afterCommit(() => ended.set(event.outcome.kind, (ended.get(event.outcome.kind) ?? 0) + 1));
  };

  const render = (): string => {
    const { user, system } = process.cpuUsage();
    return [
      family("colibri_build_info", "The daemon's version.", ["version", [[VERSION, 1]]]),
      family("colibri_tasks", "Tasks by status.", ["status", Object.entries(countTasks(ledger))]),
      family("colibri_attempts_running", "Live attempts by agent.", ["agent", currentLoad(ledger)]),
      family("colibri_attempts_max", "How many attempts may run at once.", config.current.max_running),
      family("colibri_attempts_ended_total", "Attempts ended since the daemon started.", ["outcome", ended]),
      family("colibri_spend_dollars", "All priced spend.", spendSince(ledger, 0).costUsd ?? 0),
      family("colibri_schedules_active", "Schedules with a next time.", countActive(ledger)),
      family("colibri_notices_pending", "Notices that have not been delivered yet.", countPending(ledger)),
      family("colibri_events_total", "Events in the log.", ledger.head.seq),
      family("colibri_ledger_bytes", "What the ledger holds.", ledgerBytes(ledger)),
      family("process_resident_memory_bytes", "The daemon's resident memory.", process.memoryUsage.rss()),
      family("process_cpu_seconds_total", "The daemon's processor time.", (user + system) / 1e6),
      family("process_start_time_seconds", "When the daemon started.", Math.round(performance.timeOrigin / 1000)),
    ].join("");
  };

  let server: Bun.Server<undefined> | undefined;
  let address: string | undefined;
  const listen = (): void => {
    const { host: hostname, port } = config.current.metrics;
    if (address === `${hostname}:${port}`) return;
    void server?.stop(true);
    address = server = undefined;
    if (port === undefined) return;
    try {
      server = Bun.serve({
        hostname,
        port,
        development: false,
        routes: { "/metrics": { GET: () => new Response(render(), { headers: { "content-type": CONTENT_TYPE } }) } },
      });
      address = `${hostname}:${port}`;
    } catch (error) {
      throw new ColibriError("INVALID_CONFIG", `metrics: cannot listen on ${hostname}:${port}: ${messageOf(error)}`);
    }
  };
  config.onChange(() => Promise.try(listen).catch((error: unknown) => log.error("Metrics are not served", error)));

  return {
    reported,
    prepare: async () => listen(),
    stop: () => server?.stop(true),
    handlers: { "metrics.get": { read: () => ({ text: render() }) } },
  };
}
