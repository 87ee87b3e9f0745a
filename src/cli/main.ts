import { LINKS } from "./links.ts";

type Entry = () => Promise<{ main(args: string[]): Promise<number> }>;

/** What Colibri starts for itself. These run for every attempt or tool call, so they skip the option parser. */
const INTERNAL: Record<string, Entry> = {
  runner: () => import("../runner/main.ts"),
  relay: () => import("../runner/inside/relay.ts"),
  "workspace-git": () => import("../runner/inside/workspace-git.ts"),
  "test-agent": () => import("../runner/inside/test-agent.ts"),
};

const linked = LINKS[process.argv0.slice(process.argv0.lastIndexOf("/") + 1)];
const args = [...(linked ? [linked] : []), ...process.argv.slice(2)];
const [name = "", ...rest] = args;
const internal = Object.hasOwn(INTERNAL, name) ? INTERNAL[name] : undefined;

process.exit(await (internal ? (await internal()).main(rest) : (await import("./program.ts")).main(args)));
