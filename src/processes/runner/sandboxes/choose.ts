import type { AttemptSpec } from "../../../ground/protocol/attempt-spec.ts";
import { failure } from "../attempt.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { none } from "./none.ts";
import type { Sandbox } from "./sandbox.ts";

const BY_PLATFORM: Partial<Record<NodeJS.Platform, () => Promise<Sandbox>>> = {
  linux: async () => bubblewrap,
  freebsd: async () => (await import("./jail.ts")).jail,
  darwin: async () => (await import("./seatbelt.ts")).seatbelt,
};

export interface SandboxProbe {
  /** The name of the sandbox, if it works. */
  sandbox?: string;
  problem?: string;
}

export async function probeSandbox(): Promise<SandboxProbe> {
  const native = await BY_PLATFORM[process.platform]?.();
  if (!native) return { problem: `Colibri has no sandbox for ${process.platform}.` };
  const problem = await native.probe();
  return problem === undefined ? { sandbox: native.name } : { problem };
}

/** Whoever starts a runner may name the sandbox that it has found to work, which spares each runner a probe. */
export async function chooseSandbox(wanted: AttemptSpec["sandbox"]): Promise<Sandbox> {
  if (wanted === "none") return none;
  const native = await BY_PLATFORM[process.platform]?.();
  if (native && process.env.COLIBRI_WORKING_SANDBOX === native.name) return native;
  const { problem } = await probeSandbox();
  if (native && problem === undefined) return native;
  if (wanted === "preferred") return none;
  throw failure("no_sandbox", `An agent does not run without a sandbox. ${problem}`);
}
