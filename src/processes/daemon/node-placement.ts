import { NOMAD } from "../../ground/protocol/away.ts";
import { clipStart } from "../../ground/protocol/clip.ts";
import { hasCode, messageOf } from "../../ground/protocol/errors.ts";
import { RUN_TASKS } from "../../ground/protocol/methods/nodes.ts";
import type { Leases } from "../../subjects/gateway/away/leases.ts";
import type { Nodes } from "../../subjects/gateway/nodes/nodes.ts";
import { attemptById } from "../../subjects/tasks/attempt-row.ts";
import type { Placement } from "./placement.ts";

/** Runs attempts on paired nodes. A node that is away is waited for: it is the lease that gives an attempt up. */
export function nodePlacement(nodes: Nodes, leases: Leases): Placement {
  const { ledger, activity } = nodes.tasks;
  const ordered = new Set<string>();
  const lastWords = new Map<string, string>();

  /** The node answers the order when the runner has ended. It is given again on each new connection. */
  const keep = async (id: string): Promise<unknown> => {
    for (let attempt = attemptById(ledger, id); attempt.ended_at === null; attempt = attemptById(ledger, id)) {
      const node = attempt.place ?? "";
      const line = nodes.lines.get(node);
      if (!line) {
        const over = new AbortController();
        const signal = AbortSignal.any([over.signal, leases.signal]);
        await Promise.race([nodes.arrivals.next(node, signal), activity.next(attempt.task, signal)]).finally(() =>
          over.abort(),
        );
        continue;
      }
      try {
        const { token } = await leases.issuePass(id, line.caller.token);
        return Object(await line.order({ id, command: RUN_TASKS, params: { attempt: id, token } })).lastWords;
      } catch (error) {
        if (!hasCode(error, "UNAVAILABLE") || nodes.lines.get(node) === line) throw error;
      }
    }
    return "";
  };

  return {
    takes: (place) => place !== undefined && place.id !== NOMAD,
    launch(id) {
      leases.follow(id);
      ordered.add(id);
      void keep(id)
        .catch(messageOf)
        .then((words) => {
          ordered.delete(id);
          for (const other of lastWords.keys()) if (!leases.isFollowed(other)) lastWords.delete(other);
          lastWords.set(id, clipStart(String(words), 500));
        });
    },
    isAlive: (id) => ordered.has(id),
    lastError: (id) => lastWords.get(id) ?? "",
  };
}
