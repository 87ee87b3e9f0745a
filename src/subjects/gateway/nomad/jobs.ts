import type { Outcome } from "../../../ground/protocol/attempt-event.ts";
import { NOMAD } from "../../../ground/protocol/away.ts";
import { hasCode, messageOf } from "../../../ground/protocol/errors.ts";
import { type AttemptRow, attemptById, attemptWithId, liveAttempts, specOf } from "../../tasks/attempt-row.ts";
import { endAttempt } from "../../tasks/reports.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import { appendTranscript } from "../../tasks/transcript.ts";
import type { Leases } from "../away/leases.ts";
import { BLOCK_SECONDS, callNomad } from "./api.ts";
import { JOB_PREFIX, jobFor } from "./job.ts";

const RETRY_MS = 2000;
/** Nomad allows a client 100 connections by default. */
const AT_ONCE = 16;

interface Job {
  ID: string;
  Status: "pending" | "running" | "dead";
  JobSummary?: { Summary?: Record<string, { Queued: number; Running: number }> };
}

interface Allocation {
  ClientStatus: string;
  TaskStates?: Record<string, { Events?: { DisplayMessage: string; Type: string }[] }>;
}

interface Evaluation {
  FailedTGAllocs?: Record<string, { ConstraintFiltered?: object; DimensionExhausted?: object }>;
}

/**
 * Keeps Nomad's jobs in step with the ledger: one for each live attempt, and none for any other. One blocking query
 * watches them all, and none is open while there are no jobs.
 */
export class NomadJobs {
  /** Why Nomad could not be reached, until it can. */
  problem?: string;
  /** Set while it is at work. Aborting it cuts a wait short. */
  private waiting?: AbortController;
  private readonly explained = new Set<string>();
  private readonly leases: Leases;
  private readonly tasks: Tasks;

  constructor(leases: Leases) {
    this.leases = leases;
    this.tasks = leases.tasks;
  }

  /** To be called when an attempt on Nomad has begun or ended. */
  wake(): void {
    if (this.waiting) this.waiting.abort();
    else void this.work();
  }

  private attempts(): string[] {
    const { ledger } = this.tasks;
    const live = liveAttempts(ledger).flatMap(({ id, place }) => (place === NOMAD ? id : []));
    const registered = ledger.all<{ attempt: string }>("SELECT attempt FROM nomad_jobs");
    return [...new Set([...live, ...registered.map(({ attempt }) => attempt)])];
  }

  private async work(): Promise<void> {
    const { signal: stopped } = this.leases;
    let index = "0";
    while (!stopped.aborted && this.attempts().length > 0) {
      if (this.waiting?.signal.aborted) index = "0";
      this.waiting = new AbortController();
      const woken = AbortSignal.any([this.waiting.signal, stopped]);
      try {
        const query = { prefix: JOB_PREFIX, index, wait: `${BLOCK_SECONDS}s` };
        const listed = await this.call<Job[]>("jobs", { query, signal: index === "0" ? stopped : woken }).catch(
          (error) => {
            if (index === "0" || !woken.aborted) throw error;
          },
        );
        if (!listed) continue;
        index = listed.index;
        await this.reconcile(new Map(listed.reply.map((job) => [job.ID, job])));
        this.problem = undefined;
      } catch (error) {
        if (!stopped.aborted) this.report(messageOf(error));
        index = "0";
        await new Promise<void>((resolve) => this.tasks.clock.after(RETRY_MS, resolve));
      }
    }
    this.waiting = undefined;
    this.problem = undefined;
  }

  private call<Reply>(path: string, call?: Parameters<typeof callNomad>[2]): Promise<{ reply: Reply; index: string }> {
    return callNomad(this.tasks.config.current.nomad, path, call);
  }

  private report(problem: string): void {
    const text = `Attempts are waiting for Nomad. ${problem}`;
    if (!this.problem) this.tasks.ledger.writeLater("raise an alert", (tx) => tx.emit("alert", { topic: NOMAD, text }));
    this.problem = problem;
  }

  private async reconcile(jobs: Map<string, Job>): Promise<void> {
    const ids = this.attempts();
    const failures: unknown[] = [];
    const worker = async (): Promise<void> => {
      for (let id = ids.shift(); id !== undefined; id = ids.shift()) {
        await this.tend(id, jobs.get(JOB_PREFIX + id)).catch(
          (error) => hasCode(error, "FENCED") || failures.push(error),
        );
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, worker));
    if (failures.length > 0) throw failures[0];
  }

  private async tend(id: string, job: Job | undefined): Promise<void> {
    const attempt = attemptWithId(this.tasks.ledger, id);
    if (attempt?.ended_at !== null) await this.clear(id, job, attempt);
    else if (!job && attempt.holder === null) await this.register(attempt);
    else if (job?.Status === "dead") await this.bury(attempt, job);
    else if (job?.JobSummary?.Summary?.attempt?.Running) this.leases.expectRunner(attempt);
    else if (job?.JobSummary?.Summary?.attempt?.Queued && !this.explained.has(id)) await this.explain(attempt, job);
  }

  private async register(attempt: AttemptRow): Promise<void> {
    const { ledger, config } = this.tasks;
    const { id } = attempt;
    const [pass] = await Promise.all([
      this.leases.issuePass(id),
      ledger.write((tx) => tx.run("INSERT OR IGNORE INTO nomad_jobs (attempt) VALUES (?)", id)),
    ]);
    const Job = jobFor(config.current.nomad, id, specOf(attempt).place?.needs ?? [], pass);
    try {
      // Registering over a job that exists would start a second allocation.
      await this.call("jobs", { method: "POST", body: { Job, EnforceIndex: true, JobModifyIndex: 0 } });
    } catch (error) {
      if (!hasCode(error, "INVALID_CONFIG")) throw error;
      await ledger.write((tx) =>
        endAttempt(this.tasks, tx, id, { kind: "failed", reason: "runner_failed", detail: error.message }),
      );
    }
  }

  /** The job has ended, and its attempt has not. */
  private async bury({ id }: AttemptRow, job: Job): Promise<void> {
    const { reply: allocations } = await this.call<Allocation[]>(`job/${job.ID}/allocations`);
    const events = allocations.flatMap(({ TaskStates }) => TaskStates?.runner?.Events ?? []);
    const cause = events.findLast(({ Type }) => /Fail|Terminated/.test(Type))?.DisplayMessage ?? "It was stopped.";
    const hasExited = allocations.every(({ ClientStatus }) => ClientStatus === "failed" || ClientStatus === "complete");
    await this.tasks.ledger.write((tx) => {
      const { holder } = attemptById(tx, id);
      // On a client that Nomad has only lost touch with, the runner may still be at work. Its lease decides.
      if (holder !== null && !(hasExited && allocations.length > 0)) return;
      const neverRan = holder === null && hasExited && allocations.length > 0;
      const outcome: Outcome = neverRan
        ? {
            kind: "failed",
            reason: "runner_failed",
            detail: `Nomad could not start its runner. ${cause}`,
            passing: true,
          }
        : { kind: "failed", reason: "lost", detail: `Its allocation ended. ${cause}` };
      endAttempt(this.tasks, tx, id, outcome);
    });
  }

  /** Says once, in the transcript, why a job has no place yet. */
  private async explain(attempt: AttemptRow, job: Job): Promise<void> {
    const { reply: evaluations } = await this.call<Evaluation[]>(`job/${job.ID}/evaluations`);
    const failed = evaluations.map(({ FailedTGAllocs }) => FailedTGAllocs?.attempt).find(Boolean);
    if (!failed) return;
    this.explained.add(attempt.id);
    const obstacles = Object.keys({ ...failed.ConstraintFiltered, ...failed.DimensionExhausted }).join(", ");
    const text = `Nomad has no client for it yet${obstacles && `, for want of: ${obstacles}`}.`;
    await this.tasks.ledger.write((tx) => appendTranscript(this.tasks, tx, attempt, { type: "note", text }, tx.now));
  }

  /** Purging frees the allocation's directory, so a job that failed in a way that needs looking into is only stopped. */
  private async clear(id: string, job: Job | undefined, attempt: AttemptRow | undefined): Promise<void> {
    const { reason } = JSON.parse(attempt?.outcome ?? "{}");
    const purge = String(reason !== "save_failed" && reason !== "runner_failed");
    if (job) await this.call(`job/${job.ID}`, { method: "DELETE", query: { purge } });
    this.explained.delete(id);
    await this.tasks.ledger.write((tx) => tx.run("DELETE FROM nomad_jobs WHERE attempt = ?", id));
  }
}
