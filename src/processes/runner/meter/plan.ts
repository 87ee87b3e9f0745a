import type { PlanUsage } from "../../../ground/protocol/usage.ts";

/** What Anthropic's headers say of a subscription's call that was served, as Claude Code reads them. */
export function planIn(headers: Headers): PlanUsage | undefined {
  const said = (name: string): string => headers.get(`anthropic-ratelimit-unified-${name}`) ?? "";
  const isOverflow = said("status") === "rejected" && said("overage-status").startsWith("allowed");
  if (said("overage-in-use") !== "true" && !isOverflow) return said("status") ? { extra: false } : undefined;
  return { extra: true, resetsAt: /^\d{1,11}$/.test(said("reset")) ? Number(said("reset")) * 1000 : undefined };
}
