import type { Proposal } from "./proposal.ts";

export async function proposeNetwork(): Promise<Proposal> {
  return { toml: "", notes: [] };
}
