type Entry = () => Promise<{ main(args: string[]): Promise<number> }>;

/** What Colibri starts for itself. These run for every attempt or tool call, so they skip the option parser. */
const INTERNAL: Record<string, Entry> = {
  runner: () => import("../runner/main.ts"),
  relay: () => import("../runner/inside/relay.ts"),
  "workspace-git": () => import("../runner/inside/workspace-git.ts"),
  "test-agent": () => import("../runner/inside/test-agent.ts"),
};

export function internalEntry([name = ""]: string[]): Entry | undefined {
  return Object.hasOwn(INTERNAL, name) ? INTERNAL[name] : undefined;
}
