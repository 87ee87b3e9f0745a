import { hashOf, newSecret } from "../../../ground/host/tokens.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Outcome } from "../../../ground/protocol/attempt-event.ts";
import { NOMAD, type Pass } from "../../../ground/protocol/away.ts";
import type { Caller } from "../../../ground/protocol/caller.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { formatDuration } from "../../../ground/protocol/wording.ts";
import {
  type AttemptRow,
  attemptById,
  liveAttemptOf,
  liveAttempts,
  setHolder,
  specOf,
} from "../../tasks/attempt-row.ts";
import { endAttempt } from "../../tasks/reports.ts";
import { taskByNo } from "../../tasks/row.ts";
import { hold, stopInto, stopOrderOf } from "../../tasks/steering.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { appendTranscript } from "../../tasks/transcript.ts";
import type { Gateway } from "../gateway.ts";
import { addToken, type TokenRow } from "../tokens.ts";

/** A runner notices that its lease is over within a second, and has its processes ended three seconds after that. */
const STOPPING_MS = 5000;
/** How long a token outlasts its attempt. One that was given up may come back with spend to report. */
const AFTERLIFE_MS = { lost: 7 * 86_400_000, ended: 3_600_000 };

/** Gives up attempts on other machines once their runners must have stopped by themselves. */
export class Leases {
  readonly gateway: Gateway;
  readonly tasks: Tasks;
  /** For each attempt that is followed, how to call off its expiry. */
  private readonly timers = new Map<string, (() => void) | undefined>();
  private readonly stopping = new AbortController();
  readonly signal: AbortSignal = this.stopping.signal;

  constructor(gateway: Gateway, tasks: Tasks) {
    this.gateway = gateway;
    this.tasks = tasks;
  }

  isFollowed(id: string): boolean {
    return this.timers.has(id);
  }

  /** After a restart every lease starts afresh, since one may have been renewed just before it. */
  follow(id: string): void {
    if (this.timers.has(id)) return;
    const attempt = attemptById(this.tasks.ledger, id);
    this.timers.set(id, undefined);
    // A job may wait in Nomad's queue for as long as it takes.
    if (attempt.holder !== null || attempt.place !== NOMAD) this.extend(attempt);
    this.stopIfUnheld(id).catch(() => {});
  }

  /** To be called once Nomad has started a runner, which then has one lease in which to reach the gateway. */
  expectRunner(attempt: AttemptRow): void {
    if (!this.timers.get(attempt.id)) this.extend(attempt);
  }

  /** Makes a token for this attempt alone. Revoking `parent` revokes it too. */
  async issuePass(id: string, parent?: string): Promise<Pass> {
    const { url } = this.gateway.require("runner on another machine");
    const token = newSecret();
    await this.tasks.ledger.write((tx) => {
      liveAttemptOf(tx, { attempt: id });
      addToken(tx, { hash: hashOf(token), kind: "attempt", name: id, scopes: ["runner"], parent });
    });
    return { url, certificate: this.gateway.certificate, token };
  }

  async renew(caller: Caller, holder: string): Promise<void> {
    const { ledger } = this.tasks;
    const held = (): AttemptRow => {
      const attempt = attemptById(ledger, caller.attempt);
      if ((attempt.holder ?? holder) === holder) return liveAttemptOf(ledger, caller);
      throw new ColibriError("CONFLICT", `Another runner has taken attempt ${attempt.id}.`);
    };
    // As a change, it is ordered with the one that would give the attempt up.
    await ledger.write((tx) => {
      const attempt = held();
      this.extend(attempt);
      if (attempt.holder !== null) return;
      setHolder(tx, attempt.id, holder);
      appendTranscript(
        this.tasks,
        tx,
        attempt,
        { type: "note", text: `It runs on ${specOf(attempt).place?.name}.` },
        tx.now,
      );
    });
  }

  /** To be called as a node is unpaired. Its runners can report nothing more, but may work on until their leases end. */
  strand(tx: Tx, node: string): void {
    for (const attempt of liveAttempts(tx).filter(({ place }) => place === node)) {
      const { leaseMs = 0, name } = specOf(attemptById(tx, attempt.id)).place ?? {};
      const detail = `Node ${name} was unpaired. This attempt is given up once it must have stopped there, within ${formatDuration(leaseMs + STOPPING_MS)}.`;
      if (attempt.role === "work") hold(this.tasks, tx, taskByNo(tx, attempt.task), { reason: "backoff", detail });
      tx.afterCommit(() => this.stopIfUnheld(attempt.id).catch(() => {}));
    }
  }

  /** To be called as an attempt ends. */
  close(tx: Tx, { id }: AttemptRow, outcome: Outcome): void {
    const afterlife = AFTERLIFE_MS[outcome.kind === "failed" && outcome.reason === "lost" ? "lost" : "ended"];
    tx.run("UPDATE tokens SET expires_at = ? WHERE kind = 'attempt' AND name = ?", tx.now + afterlife, id);
    tx.afterCommit(() => {
      this.timers.get(id)?.();
      this.timers.delete(id);
    });
  }

  stop(): void {
    this.stopping.abort();
    for (const cancel of this.timers.values()) cancel?.();
  }

  private extend(attempt: AttemptRow): void {
    const { clock, ledger } = this.tasks;
    const { id } = attempt;
    const { leaseMs = 0, name = "" } = specOf(attempt).place ?? {};
    const detail = `Nothing was heard from its runner on ${name} for ${formatDuration(leaseMs)}.`;
    const expire = (): void => {
      // Should the write fail, it is tried again. A renewal in the meantime takes this timer's place.
      const again = clock.after(STOPPING_MS, expire);
      this.timers.set(id, again);
      ledger.writeLater("give up an attempt", (tx) => {
        if (this.timers.get(id) === again) this.lose(tx, id, detail);
      });
    };
    this.timers.get(id)?.();
    this.timers.set(id, clock.after(leaseMs + STOPPING_MS, expire));
  }

  /** Where no runner on a node ever took the lease nothing has run, so even a command is queued again. */
  private lose(tx: Tx, id: string, detail: string): void {
    const { holder, stop, task, place, ended_at } = attemptById(tx, id);
    if (ended_at !== null) return;
    if (holder === null && place === NOMAD) {
      const advice = `Its clients must be able to reach ${this.gateway.listening?.url}: see gateway.bind and gateway.url.`;
      const outcome: Outcome = {
        kind: "failed",
        reason: "runner_failed",
        detail: `${detail} ${advice}`,
        passing: true,
      };
      endAttempt(this.tasks, tx, id, outcome);
      return;
    }
    if (holder === null && stop === null) stopInto(this.tasks, tx, taskByNo(tx, task), { status: "queued" });
    // Its node may still pass for connected, and must not get the task again. If it is there, it will connect anew.
    const node = tx.get<TokenRow>("SELECT parent FROM tokens WHERE kind = 'attempt' AND name = ?", id)?.parent;
    if (node) tx.afterCommit(() => this.gateway.access.disconnect(node));
    endAttempt(this.tasks, tx, id, { kind: "failed", reason: "lost", detail });
  }

  /** An order to stop must not wait for a runner that may never come, nor a cancellation for one on an unpaired node. */
  private async stopIfUnheld(id: string): Promise<void> {
    const { ledger, activity } = this.tasks;
    const unheld = (): AttemptRow | undefined => {
      const attempt = attemptById(ledger, id);
      const isStranded = attempt.place !== NOMAD && !ledger.get("SELECT 1 FROM nodes WHERE id = ?", attempt.place);
      return (attempt.holder === null || isStranded) && attempt.ended_at === null ? attempt : undefined;
    };
    // Any other order would let its task start elsewhere while the lease still runs.
    const mayEnd = (attempt?: AttemptRow): boolean =>
      !!attempt?.stop && (attempt.holder === null || stopOrderOf(attempt)?.status === "cancelled");
    for (let attempt = unheld(); attempt; attempt = unheld()) {
      if (!mayEnd(attempt)) await activity.next(attempt.task, this.signal);
      else await ledger.write((tx) => mayEnd(unheld()) && endAttempt(this.tasks, tx, id, { kind: "stopped" }));
    }
  }
}
