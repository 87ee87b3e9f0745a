import { existsSync } from "node:fs";
import { join } from "node:path";
import { Link } from "../../../ground/client/link.ts";
import { packTaskFiles } from "../../../ground/host/tar.ts";
import type { EventOfType } from "../../../ground/protocol/attempt-event.ts";
import { CHUNK_BYTES, type INBOUND } from "../../../ground/protocol/away.ts";
import { hasCode, messageOf } from "../../../ground/protocol/errors.ts";
import type { Params, Result } from "../../../ground/protocol/methods.ts";
import type { Attempt } from "../attempt.ts";

/** A link that sends files ahead of the calls for which the daemon expects to find them in the attempt's directory. */
export class Courier extends Link {
  attempt?: Attempt;
  /** The daemon has everything, so nothing here is needed any more. */
  taken = false;

  override async request(method: string, params?: unknown): Promise<unknown> {
    const { attempt } = this;
    if (attempt && method === "gate.push") await this.upload(attempt, "work.bundle.push");
    const events = method === "attempt.report" ? (params as Params<"attempt.report">).events : [];
    const ended = events.map(({ event }) => event).find((event) => event.type === "ended");
    if (!attempt || !ended) return super.request(method, params);
    await this.handBack(attempt, ended);
    const reply = (await super.request(method, params)) as Result<"attempt.report">;
    this.taken = reply.taken === true;
    return reply;
  }

  /** Corrects `ended` for whatever could not be sent. */
  private async handBack(attempt: Attempt, ended: EventOfType<"ended">): Promise<void> {
    const { spec, task, directory } = attempt;
    const { bundled } = ended;
    try {
      ended.bundled = false;
      if (bundled) await this.upload(attempt, "work.bundle");
      ended.bundled = bundled;
      // Before the start, the task's files may be only half here.
      if (spec.check || spec.review || !existsSync(directory.started)) return;
      const hasRepo = spec.repo !== undefined;
      const packing = packTaskFiles(join(directory.root, "returned.tar"), task, hasRepo);
      // With the work on its branch, all that is lost is the conversation, which then starts afresh.
      if (await (hasRepo ? packing.catch(() => false) : packing)) await this.upload(attempt, "returned.tar");
    } catch (error) {
      // The report still goes, for the spend in it.
      if (hasCode(error, "FENCED")) return;
      const detail = `The work could not be sent, and is still in ${task.workspace} on ${spec.place?.name}: ${messageOf(error)}`;
      ended.outcome = { kind: "failed", reason: "save_failed", detail };
    }
  }

  private async upload({ directory }: Attempt, file: (typeof INBOUND)[number]): Promise<void> {
    const source = Bun.file(join(directory.root, file));
    for (let offset = 0, last = false; !last; offset += CHUNK_BYTES) {
      last = offset + CHUNK_BYTES >= source.size;
      const base64 = Buffer.from(await source.slice(offset, offset + CHUNK_BYTES).arrayBuffer()).toString("base64");
      await this.call("attempt.upload", { file, offset, base64, last });
    }
  }
}
