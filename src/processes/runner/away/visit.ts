import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import type { Client } from "../../../ground/client/client.ts";
import { openGateway } from "../../../ground/client/gateway.ts";
import { removeTree } from "../../../ground/host/files.ts";
import { attemptDirectory } from "../../../ground/host/task-directory.ts";
import { TICKET_VARIABLE, type Ticket } from "../../../ground/protocol/away.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import type { Attempt } from "../attempt.ts";
import type { Away } from "../main.ts";
import { Courier } from "./courier.ts";
import { fetchInputs } from "./fetching.ts";
import { holdLease } from "./lease.ts";

const isMissing = (word: string): boolean => isAbsolute(word) && !existsSync(word);

/** The spec names paths on the daemon's machine. */
function localise({ spec, task }: Attempt, state: string, { cache = state, hidden, commands }: Ticket): void {
  const { agent, repo } = spec;
  task.warm = join(cache, "warm");
  spec.hidden = [state, cache, ...hidden];
  spec.mounts = spec.mounts.filter((path) => !isMissing(path));
  if (repo)
    Object.assign(repo, { mirror: join(cache, "mirrors", basename(repo.mirror)), source: join(state, "source") });
  if (agent.harness === "command") return;
  // With no command, a harness looks for its usual program on PATH.
  const usable = agent.harness === "acp" || !agent.command?.some(isMissing) ? agent.command : undefined;
  agent.command = commands?.[agent.name] ?? usable;
}

async function readKeys(file: string): Promise<void> {
  const { parseEnv } = await import("node:util");
  Object.assign(process.env, parseEnv(new TextDecoder().decode(readFileSync(file))));
}

/** Runs an attempt on another machine than the daemon's, in a `state` directory that is the attempt's alone. */
export async function visit(
  id: string,
  state: string,
  own: (id: string, state: string, open: () => Promise<Client>, away: Away) => Promise<void>,
): Promise<void> {
  const ticket: Ticket = JSON.parse(process.env[TICKET_VARIABLE] ?? "");
  delete process.env[TICKET_VARIABLE];
  if (ticket.keysFile) await readKeys(ticket.keysFile);
  const directory = attemptDirectory(state, id);
  mkdirSync(directory.root, { recursive: true, mode: 0o700 });

  let courier: Courier | undefined;
  await own(id, state, () => openGateway(ticket), {
    link(open) {
      courier = new Courier(open);
      return courier;
    },
    async arrive(attempt) {
      if (courier) courier.attempt = attempt;
      localise(attempt, state, ticket);
      await holdLease(attempt, attempt.spec.place?.leaseMs ?? 0);
    },
    fetch: (attempt) =>
      fetchInputs(attempt).catch((error: unknown) => {
        const detail = `Its files could not be brought to ${attempt.spec.place?.name}: ${messageOf(error)}`;
        attempt.interrupt({ kind: "failed", reason: "workspace_failed", detail });
      }),
  });
  if (courier && (courier.taken || !existsSync(directory.started))) removeTree(state);
}
