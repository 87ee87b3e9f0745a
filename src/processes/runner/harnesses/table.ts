import { failure } from "../attempt.ts";
import type { Harness } from "./harness.ts";

interface Entry {
  /** The program's usual name on PATH. */
  program?: string;
  load(): Promise<Harness>;
}

export const HARNESSES: Record<string, Entry> = {
  claude: { program: "claude", load: async () => (await import("./claude.ts")).claude },
  codex: { program: "codex", load: async () => (await import("./codex.ts")).codex },
  pi: { program: "pi", load: async () => (await import("./pi.ts")).pi },
  zot: { program: "zot", load: async () => (await import("./zot.ts")).zot },
  acp: { load: async () => (await import("./acp.ts")).acp },
  test: { load: async () => (await import("./test-agent.ts")).testAgent },
};

export function loadHarness(name: string): Promise<Harness> {
  const entry = HARNESSES[name];
  if (!entry) throw failure("spawn_failed", `This Colibri has no harness named ${name}.`);
  return entry.load();
}
