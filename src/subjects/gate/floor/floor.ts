import { join } from "node:path";
import type { Ground } from "../../../ground/ledger/subject.ts";
import type { Judgement } from "../../../ground/protocol/effect.ts";
import { messageOf } from "../../../ground/protocol/errors.ts";
import type { PolicyFile } from "../../../ground/protocol/methods/policy.ts";
import { committedAmong, type Origin } from "./committed.ts";
import type { Asker } from "./identity.ts";
import { ownPaths, type Scene } from "./places.ts";
import { loadPolicy, type Policy } from "./policy.ts";
import { hashPolicy, readPolicyFiles } from "./policy-files.ts";
import type { ToolCall } from "./tools.ts";

export interface CallContext extends Scene {
  /** False for someone's own checkout, where uncommitted work may be the only copy. */
  disposable: boolean;
  identity?: Asker;
  origin?: Origin;
}

/** System 0: the deterministic floor. A tool call becomes effects, Cedar judges each, and the strictest verdict wins. */
export class Floor {
  /** Where the operator's policy files are. Nothing in a repository is ever read as policy. */
  readonly directory: string;
  /** The operator's files that are in force. */
  files: PolicyFile[] = [];
  /** Why the last reload was refused. */
  problem?: string;
  readonly ground: Ground;
  private readonly own: string[];
  private loaded?: Promise<Policy>;
  private tools?: typeof import("./tools.ts");

  constructor(ground: Ground) {
    this.ground = ground;
    this.directory = join(ground.paths.configDirectory, "policy");
    this.own = ownPaths(ground.paths);
    ground.config.onChange(() => {
      this.loaded = undefined;
    });
  }

  get hash(): string {
    return hashPolicy(this.files, this.ground.config.current.gate.allow_hosts);
  }

  /** Changes nothing. Input that cannot be understood is an `unknown` effect, not an error. */
  async judge(call: ToolCall, context: CallContext): Promise<Judgement> {
    this.tools ??= await import("./tools.ts");
    let effects = this.tools.effectsOf(call, context, this.own);
    if (effects.some(({ secret }) => secret)) {
      const committed = await committedAmong(effects, context.workspace, context.origin);
      if (committed.length > 0) effects = this.tools.effectsOf(call, { ...context, committed }, this.own);
    }
    const { disposable, identity } = context;
    return (await this.policy()).judgeEffects(effects, { tool: call.tool, disposable, identity });
  }

  /** The policy in force. */
  policy(): Promise<Policy> {
    this.loaded ??= this.policyFrom(this.files);
    return this.loaded;
  }

  /** The policy that these files would give in place of the operator's. Throws when one is broken. */
  policyFrom(files: PolicyFile[], allowHosts = this.ground.config.current.gate.allow_hosts): Promise<Policy> {
    return loadPolicy(files, allowHosts);
  }

  /** Reads the operator's files again. Throws when one is broken, and leaves the last good policy in force. */
  async reload(): Promise<void> {
    try {
      const files = readPolicyFiles(this.directory);
      if (files.length > 0) await this.policyFrom(files);
      this.files = files;
      this.loaded = undefined;
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
      throw error;
    }
  }
}

export function createFloor(ground: Ground): Floor {
  return new Floor(ground);
}
