import { join } from "node:path";
import { z } from "zod";
import type { Route } from "../../ground/client/gateway.ts";
import type { Paths } from "../../ground/config/paths.ts";
import type { Config } from "../../ground/config/schema.ts";
import { keepProgram } from "../../ground/host/kept-program.ts";
import { TICKET_VARIABLE, type Ticket } from "../../ground/protocol/away.ts";
import { messageOf } from "../../ground/protocol/errors.ts";
import { isRunnerAlive, lastWordsOf, startRunner } from "../runner/launch.ts";
import { sweep } from "./sweep.ts";

/** A runner that an earlier process of this node started sends no signal when it ends. */
const ADOPTED_CHECK_MS = 1000;
const SWEEP_EVERY_MS = 3_600_000;

const Launch = z.object({ attempt: z.string().regex(/^\w+\.[\w-]+$/), token: z.string() });

/** The attempts on this node. Each has a directory to itself, which its runner removes once its work is safely back. */
export class Runners {
  private readonly kept = new Map<string, Promise<{ lastWords: string }>>();
  private readonly root: string;
  private readonly ticket: Omit<Ticket, "token">;

  constructor(paths: Paths, directory: string, config: Config, { url, certificate }: Route) {
    this.root = join(directory, "attempts");
    const commands = Object.fromEntries(Object.entries(config.agents).map(([name, { command }]) => [name, command]));
    const hidden = [paths.state, paths.configDirectory, paths.socket];
    this.ticket = { url, certificate, cache: directory, hidden, commands };

    const isLive = (id: string): boolean => this.kept.has(id) || isRunnerAlive(id, join(this.root, id));
    const tidy = (): void =>
      void Promise.try(sweep, directory, config.retention.workspace_age, isLive).catch((error: unknown) =>
        console.error(`Old files could not be removed: ${messageOf(error)}`),
      );
    keepProgram(directory);
    tidy();
    setInterval(tidy, SWEEP_EVERY_MS).unref();
  }

  /** Sees that an attempt has a runner, and resolves when that has ended. */
  keep(params: unknown): Promise<{ lastWords: string }> {
    const { attempt, token } = Launch.parse(params);
    const kept = this.kept.get(attempt) ?? this.see(attempt, token).finally(() => this.kept.delete(attempt));
    this.kept.set(attempt, kept);
    return kept;
  }

  private async see(attempt: string, token: string): Promise<{ lastWords: string }> {
    const state = join(this.root, attempt);
    if (!isRunnerAlive(attempt, state)) {
      await startRunner(attempt, state, [], { [TICKET_VARIABLE]: JSON.stringify({ ...this.ticket, token }) });
    }
    while (isRunnerAlive(attempt, state)) await Bun.sleep(ADOPTED_CHECK_MS);
    return { lastWords: lastWordsOf(attempt, state) };
  }
}
