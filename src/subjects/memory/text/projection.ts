import { SQLiteError } from "bun:sqlite";
import { renameSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Ground } from "../../../ground/ledger/subject.ts";
import { ColibriError, messageOf } from "../../../ground/protocol/errors.ts";
import type { Feed } from "../feed.ts";
import type { Projection, Standing } from "../projection.ts";
import { endWorker, failureOf, startWorker, type Worker } from "../worker-process.ts";
import { IndexFile, removeIndexFile } from "./index-file.ts";
import { withoutCommonLabels } from "./labels.ts";
import { lookUp } from "./question.ts";
import { type Ranked, rank } from "./ranking.ts";

/** How much is taken in without giving other requests a turn. */
const SLICE = 32;
const SLICE_CHARS = 20_000;

const isDamage = (error: unknown): boolean =>
  error instanceof SQLiteError && /^SQLITE_(CORRUPT|NOTADB)/.test(error.code ?? "");

/** Keeps the text index up with the records. A rebuild writes a new file in a child process, while the old one serves. */
export class TextProjection implements Projection {
  readonly name = "text";
  private index?: IndexFile;
  private following?: Promise<void>;
  private building?: { worker: Worker; done: Promise<void> };
  private problem?: string;
  private stopped = false;
  private readonly file: string;
  private readonly nextFile: string;
  private readonly ground: Ground;
  private readonly feed: Feed;

  constructor(ground: Ground, feed: Feed) {
    this.ground = ground;
    this.feed = feed;
    this.file = join(ground.paths.state, "memory/text.sqlite");
    this.nextFile = join(ground.paths.state, "memory/text-next.sqlite");
    removeIndexFile(this.nextFile);
    // What a ledger without records finds here is left from another.
    if (feed.head === 0) removeIndexFile(this.file);
  }

  standing(): Standing {
    return { lag: this.lag(), rebuilding: this.building && true, problem: this.problem };
  }

  wake(): void {
    if (this.lag() > 0) this.following ??= this.follow();
  }

  /** Sees every record that was acknowledged before the call. */
  search(query: string, scopes: string[] | undefined, wanted: number, also: number[]): Promise<Ranked[]> {
    return this.onceCaughtUp(() => this.searchNow(query, scopes, wanted, also));
  }

  withoutCommonLabels(query: string, scopes: string[] | undefined): Promise<string> {
    return this.onceCaughtUp(() => {
      if (this.feed.head === 0) return query;
      const index = this.step();
      return this.healing(() => withoutCommonLabels(index, query, scopes));
    });
  }

  /** For use inside a transaction. It does not wait for an index that is far behind. */
  searchNow(query: string, scopes: string[] | undefined, wanted: number, also: number[] = []): Ranked[] {
    if (this.feed.head === 0) return [];
    const index = this.step();
    return this.healing(() => rank(index, lookUp(index, query, scopes, this.ground.clock.now()), wanted, also));
  }

  /** Resolves once no file of the index holds anything of a record that has been withdrawn. */
  async scrub(): Promise<void> {
    if (this.building) await this.rebuild();
    // If the index cannot be written, it is deleted.
    await this.catchUp()
      .then(() => this.index?.database.run("PRAGMA wal_checkpoint(TRUNCATE)"))
      .catch((error: unknown) => this.discard(error));
  }

  async rebuild(): Promise<void> {
    while (this.building) await this.abandonBuild();
    const worker = startWorker("index", this.ground.paths.ledger, this.nextFile);
    const done = this.adopt(worker)
      .catch((error: unknown) => {
        if (!worker.signalCode) this.problem = `The rebuild failed: ${messageOf(error)}`;
      })
      .then(() => {
        removeIndexFile(this.nextFile);
        this.building = undefined;
      });
    this.building = { worker, done };
  }

  async settled(): Promise<void> {
    this.wake();
    while (this.building ?? this.following) await (this.building?.done ?? this.following);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.abandonBuild();
    await this.following;
    this.close();
  }

  private lag(): number {
    return this.feed.head - (this.index?.position ?? 0);
  }

  private onceCaughtUp<Value>(read: () => Value): Promise<Value> {
    const attempt = (): Promise<Value> => this.catchUp().then(read);
    return attempt().catch((error: unknown) => (isDamage(error) ? attempt() : Promise.reject(error)));
  }

  private async catchUp(): Promise<void> {
    const { head } = this.feed;
    while ((this.index?.position ?? 0) < head && this.step().position < head) await setImmediate();
  }

  private async follow(): Promise<void> {
    await setImmediate();
    try {
      while (this.lag() > 0) await this.catchUp();
    } catch (error) {
      this.problem = messageOf(error);
    }
    this.following = undefined;
  }

  private step(): IndexFile {
    if (this.stopped) throw new ColibriError("DISCONNECTED", "The daemon is stopping.");
    this.index ??= this.open();
    const { index } = this;
    if (this.lag() > 0) {
      this.healing(() => index.advance(Math.min(this.feed.head, index.position + SLICE), SLICE_CHARS));
      this.problem = undefined;
    }
    return index;
  }

  /** If the action finds the file damaged, it still fails, and the next one starts on a new file. */
  private healing<Value>(action: () => Value): Value {
    try {
      return action();
    } catch (error) {
      if (isDamage(error)) this.discard(error);
      throw error;
    }
  }

  private open(): IndexFile {
    try {
      return new IndexFile(this.file, this.ground.ledger);
    } catch (error) {
      this.discard(error);
      return new IndexFile(this.file, this.ground.ledger);
    }
  }

  private discard(cause: unknown): void {
    this.ground.log.info("The memory index will be built again", { cause: messageOf(cause) });
    this.close();
    removeIndexFile(this.file);
  }

  private close(): void {
    this.index?.close();
    this.index = undefined;
  }

  private async adopt(worker: Worker): Promise<void> {
    if ((await worker.exited) !== 0) throw new Error(await failureOf(worker));
    // Freeing a large file takes time. This moves that to the closing of the handle, which is off this thread.
    await using _old = await open(this.file).catch(() => undefined);
    this.close();
    removeIndexFile(this.file);
    renameSync(this.nextFile, this.file);
    this.problem = undefined;
    this.wake();
  }

  private async abandonBuild(): Promise<void> {
    const { building } = this;
    await endWorker(building?.worker);
    await building?.done;
  }
}
