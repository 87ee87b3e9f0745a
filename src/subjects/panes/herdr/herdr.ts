import { z } from "zod";
import { ColibriError, messageOf } from "../../../ground/protocol/errors.ts";
import type { HerdrStanding } from "../../../ground/protocol/methods/panes.ts";
import type { Pane } from "../../../ground/protocol/pane.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { Follower } from "./following.ts";
import { Guests } from "./guests.ts";
import { locateHerdr } from "./location.ts";
import { Mirrors } from "./mirrors.ts";
import { ask, HerdrPane, isAtPrompt, isHerdrError } from "./wire.ts";

const Screen = z.object({ read: z.object({ text: z.string() }) });
const NOTHING = { panes: [], agents: [] };

/** All that Colibri does with herdr. Nothing else waits for it, so an absent or hung herdr holds nothing up. */
export class Herdr {
  readonly guests: Guests;
  standing: HerdrStanding = { connected: false };
  private readonly tasks: Tasks;
  private link?: { path: string; follower: Follower; mirrors: Mirrors; unfollow?: () => void };

  constructor(tasks: Tasks) {
    this.tasks = tasks;
    this.guests = new Guests(tasks);
  }

  /** Follows the herdr that the config names, if any. */
  configure(): void {
    const { config, ledger, log } = this.tasks;
    const { enabled, socket } = config.current.herdr;
    const path = locateHerdr(socket);
    if (enabled && path === this.link?.path) {
      this.link.follower.hint();
      return;
    }
    this.stop();
    this.guests.update(NOTHING);
    if (!enabled) return;

    const mirrors = new Mirrors(this.tasks, path);
    const lost = (error: unknown): void => {
      const problem = error === undefined ? undefined : messageOf(error);
      if (problem && problem !== this.standing.problem) log.error("Could not follow herdr", error, { path });
      this.standing = { connected: false, problem };
      link.unfollow?.();
      link.unfollow = undefined;
      if (!problem) mirrors.forget();
      this.guests.update(NOTHING);
    };
    const follower = new Follower(path, {
      lost,
      saw: (snapshot) => {
        this.standing = { connected: true };
        link.unfollow ??= ledger.follow((events) => {
          const changed = events.filter(({ name }) => name === "pane.changed");
          const behind = changed.filter(({ payload }) => payload && mirrors.isBehindOn(JSON.parse(payload).pane));
          if (behind.length > 0) follower.hint();
        });
        this.guests.update(snapshot);
        return mirrors.catchUp(snapshot).catch((error) => log.error("Could not show a task in herdr", error));
      },
    });
    const link: NonNullable<Herdr["link"]> = { path, follower, mirrors };
    this.link = link;
    follower.run().catch(lost);
  }

  stop(): void {
    this.link?.follower.stop();
    this.link?.unfollow?.();
    this.link = undefined;
    this.standing = { connected: false };
  }

  open(pane: Pane): Promise<string> {
    return this.use(({ mirrors }) => mirrors.open(pane));
  }

  read(id: string, lines: number): Promise<string> {
    return this.withAgent(id, async (path, pane_id) => {
      const params = { pane_id, source: "recent_unwrapped", lines, format: "text" };
      return (await ask(path, "pane.read", params, Screen)).read.text;
    });
  }

  async send(id: string, input: { text?: string; keys: string[] }): Promise<void> {
    await this.withAgent(id, (path, pane_id) => ask(path, "pane.send_input", { pane_id, ...input }));
  }

  /** Looks at the pane again first: once its agent has left, it is the operator's shell. */
  private withAgent<Value>(id: string, job: (path: string, paneId: string) => Promise<Value>): Promise<Value> {
    return this.use(async ({ path }) => {
      const known = this.guests.find(id)?.source;
      const now =
        known && (await ask(path, "pane.get", { pane_id: known.pane_id }, z.object({ pane: HerdrPane }))).pane;
      const isSame = now && now.agent === known.agent && now.terminal_id === known.terminal_id;
      if (!isSame || (await isAtPrompt(path, now.pane_id))) {
        throw new ColibriError("NOT_FOUND", `No agent runs in ${id}. For those that do: colibri snapshot`);
      }
      return job(path, now.pane_id);
    });
  }

  private async use<Value>(job: (link: NonNullable<Herdr["link"]>) => Promise<Value>): Promise<Value> {
    if (!this.link) throw new ColibriError("CONFLICT", "herdr is turned off. Set herdr.enabled in the config.");
    const { connected, problem = "It is not running" } = this.standing;
    if (!connected) throw new ColibriError("CONFLICT", `herdr cannot be reached at ${this.link.path}. ${problem}.`);
    return job(this.link).catch((error) => {
      if (error instanceof ColibriError) throw error;
      throw new ColibriError(
        isHerdrError(error, "pane_not_found") ? "NOT_FOUND" : "CONFLICT",
        `herdr's ${messageOf(error)}`,
      );
    });
  }
}
