import type { Paths } from "../config/paths.ts";
import type { ConfigStore } from "../config/store.ts";
import type { Clock } from "../host/clock.ts";
import type { Log } from "../host/log.ts";
import type { Caller } from "../protocol/caller.ts";
import type { Status } from "../protocol/methods/system.ts";
import type { MethodName, ParsedParams, Result } from "../protocol/methods.ts";
import type { Change, Ledger, Tx } from "./ledger.ts";

/** What every subject stands on. */
export interface Ground {
  ledger: Ledger;
  config: ConfigStore;
  paths: Paths;
  clock: Clock;
  log: Log;
}

/** How a method is served. The forms differ in what they promise about a connection's order of writes. */
export type Handler<Name extends MethodName> =
  /** Only answers. It takes no place in the order, so it may wait as long as it likes. */
  | { read(params: ParsedParams<Name>, caller: Caller): Result<Name> | Promise<Result<Name>> }
  /** Has effects, which it orders itself: it takes no place in the order either. */
  | { act(params: ParsedParams<Name>, caller: Caller): Result<Name> | Promise<Result<Name>> }
  /** Runs inside the next commit. See `Ledger.write` for `repeatable`. */
  | { write(tx: Tx, params: ParsedParams<Name>, caller: Caller): Result<Name>; repeatable?: true }
  /** Does slow work first and then gives its change. The connection's later writes wait for it. */
  | { prepare(params: ParsedParams<Name>, caller: Caller): Promise<Change<Result<Name>>> };

export type Handlers = { [Name in MethodName]?: Handler<Name> };

/** A part of the daemon that owns some tables, their rules, and the methods on them. */
export interface Subject {
  handlers: Handlers;
  /** Its part of `status`. This must stay cheap however large the ledger grows. */
  status?(): Partial<Status>;
  /** Awaited before the socket listens. If it throws, the daemon does not start. */
  prepare?(): Promise<void>;
  /** Called once every subject exists and the socket is listening. */
  start?(): void;
  stop?(): void | Promise<void>;
}
