import { readFileSync } from "node:fs";
import { join } from "node:path";

/** A hook or an MCP server that the operator has trusted. */
export interface Trusted {
  hook: boolean;
  /** The files that its digest covers, in the workspace and in the read-only `copy`. */
  paths: string[];
  copy: string;
  workspace: string;
  /** Where in either of them it runs. */
  directory: string;
}

function isUnchanged({ paths, copy, workspace }: Trusted): boolean {
  const read = (top: string, path: string): string => readFileSync(join(top, path), "latin1").replaceAll("\r\n", "\n");
  try {
    return paths.every((path) => read(workspace, path) === read(copy, path));
  } catch {
    return false;
  }
}

/** A hook may refuse a call and add context. It may not allow a call, or change one that the gate has judged. */
function narrowed(output: string): string {
  if (!/^\s*\{/.test(output)) return output;
  const isWidening = (key: string, value: unknown): boolean =>
    key === "updatedInput" ||
    (key === "permissionDecision" && value !== "deny") ||
    (key === "decision" && value !== "block");
  try {
    return JSON.stringify(JSON.parse(output, (key, value) => (isWidening(key, value) ? undefined : value)));
  } catch {
    // A harness may read what this could not.
    return `The hook printed: ${output}`;
  }
}

/** Runs it in the workspace, or, once the agent has changed one of its files there, from the copy that was trusted. */
export async function runTrusted([setting = "", ...argv]: string[]): Promise<number> {
  const trusted: Trusted = JSON.parse(setting);
  const cwd = join(isUnchanged(trusted) ? trusted.workspace : trusted.copy, trusted.directory);
  const child = Bun.spawn(
    argv.map((word) => word.replace(/^\$\{CLAUDE_PROJECT_DIR\}/, cwd)),
    {
      cwd,
      env: { ...process.env, CLAUDE_PROJECT_DIR: cwd },
      stdio: ["inherit", trusted.hook ? "pipe" : "inherit", "inherit"],
    },
  );
  process.on("SIGTERM", () => child.kill());
  if (child.stdout) await Bun.write(Bun.stdout, narrowed(await child.stdout.text()));
  return child.exited;
}
