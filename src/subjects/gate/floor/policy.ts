import { clipEnd } from "../../../ground/protocol/clip.ts";
import type { Effect, EffectKind, JudgedEffect, Judgement } from "../../../ground/protocol/effect.ts";
import type { PolicyFile } from "../../../ground/protocol/methods/policy.ts";
import { isStanding } from "./hosts.ts";
import type { Asker } from "./identity.ts";
import { hashPolicy } from "./policy-files.ts";

/** All that a policy sees of a call besides its effects. Record it with them, to judge them again. */
export interface Circumstances {
  tool: string;
  disposable: boolean;
  identity?: Asker;
}

export interface Policy {
  /** Covers the built-in rules, the operator's files and the standing hosts. */
  hash: string;
  judgeEffects(effects: Effect[], circumstances: Circumstances): Judgement;
}

const DOING: Record<EffectKind, string> = {
  read: "Reading",
  write: "Writing",
  delete: "Deleting",
  discard: "Discarding work with",
  run: "Running",
  run_download: "Running the output of",
  network: "Reaching",
  push: "Pushing",
  publish: "Publishing with",
  change_host: "Running",
  change_remote: "Running",
  control: "Running",
  tool: "Calling",
  node: "Calling",
  unknown: "Running",
};

/** An effect as a phrase, such as "Deleting /srv/data". */
export const describeEffect = ({ kind, target }: Effect): string => `${DOING[kind]} ${clipEnd(target, 200)}`;

/** Loads Cedar, if nothing has yet. Throws `INVALID_CONFIG`, with the file and line, when a file is broken. */
export async function loadPolicy(files: PolicyFile[], allowHosts: string[]): Promise<Policy> {
  const decideFor = (await import("./cedar.ts")).compile(files);
  const hash = hashPolicy(files, allowHosts);

  const judgeEffects = (effects: Effect[], { tool, disposable, identity = {} }: Circumstances): Judgement => {
    const { agent = "", task = "", node = "", repo = "", repoName = repo, capabilities = [] } = identity;
    const decide = decideFor({ name: agent, task, node, repo: repoName, capabilities }, { tool, disposable });
    const judged = effects.map((effect): JudgedEffect => {
      const { kind, target, place, program, secret = false, port } = effect;
      const standing = kind === "network" && place !== "unresolved" && isStanding(allowHosts, { host: target, port });
      const resource = { target, place, program, secret, port: port ?? 0, standing };
      const { decision, rule, reason } = decide(kind, resource);
      return { ...effect, decision, rule, reason };
    });
    const worst =
      judged.find(({ decision }) => decision === "block") ?? judged.find(({ decision }) => decision !== "allow");
    if (!worst) {
      const { rule = "no-effect", reason = "It has no effect to judge." } =
        judged.findLast(({ kind }) => kind !== "run") ?? judged[0] ?? {};
      return { decision: "allow", rule, reason, policyHash: hash, effects: judged };
    }
    const { decision, rule } = worst;
    const outcome = decision === "block" ? "is blocked" : "needs a grant";
    const reason = `${describeEffect(worst)} ${outcome}. ${worst.reason}`;
    return { decision, rule, reason, policyHash: hash, effects: judged };
  };

  return { hash, judgeEffects };
}
