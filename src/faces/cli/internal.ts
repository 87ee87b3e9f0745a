type Entry = () => Promise<{ main(args: string[]): Promise<number> }>;

/** What Colibri starts for itself. These run for every attempt or tool call, so they skip the option parser. */
const INTERNAL: Record<string, Entry> = {
  runner: () => import("../../processes/runner/main.ts"),
  relay: () => import("../../processes/runner/inside/relay.ts"),
  mover: () => import("../../processes/runner/inside/mover.ts"),
  "lfs-filter": () => import("../../processes/runner/inside/lfs.ts"),
  "workspace-git": () => import("../../processes/runner/inside/workspace-git.ts"),
  terminal: () => import("../../processes/runner/inside/terminal.ts"),
  "test-agent": () => import("../../processes/runner/inside/test-agent.ts"),
};

/** `colibri hook` followed by anything else is a command for people. */
const HOOKED = new Set(["claude", "codex", "pi", "zot", "trusted"]);

export function internalEntry([name = "", harness = ""]: string[]): Entry | undefined {
  if (name === "hook" && HOOKED.has(harness)) return () => import("../../processes/runner/harnesses/hook/main.ts");
  return Object.hasOwn(INTERNAL, name) ? INTERNAL[name] : undefined;
}
