import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { familyOf, signalAll } from "../../../ground/host/processes.ts";
import { SELF } from "../../../ground/host/self.ts";
import { tempEnv } from "../environment.ts";
import { findToolchains } from "../toolchains.ts";
import type { Places, Sandbox } from "./sandbox.ts";

const TIMEOUT_MS = 60_000;
/** Not 0 or 1, so that it shows that exit codes come through. */
const PASSED = 42;

/** Its last step prints a line, and waits to be ended from outside. */
const SCRIPT = `
fail() { echo "$1" >&2; exit 1; }
[ "$COLIBRI_TRIAL" = given ] || fail "its environment was lost"
echo > written || fail "its workspace cannot be written"
"$1" --version > /dev/null || fail "Colibri does not run in it"
(read -r line < "$2") 2> /dev/null && fail "it can read a file outside"
(echo > "$3/written") 2> /dev/null && fail "it can write to a read-only directory"
git init --quiet . > /dev/null || fail "git does not run in it"
for shell in bash zsh; do
  command -v $shell > /dev/null || continue
  $shell -c 'cat <<END
END' || fail "$shell cannot make a here-document"
done
sh -c 'echo ready; exec sleep 30' && fail "it cannot be sent a signal, so an agent in it could not be stopped"
exit ${PASSED}`;

/** Ends the process that the script waits for, and none of those that hold the sandbox up. */
function endInnermost(leader: number): void {
  const family = familyOf(leader);
  const isLeaf = (pid: number): boolean => !family.some(({ parent }) => parent === pid);
  signalAll(
    family.filter(({ pid }) => isLeaf(pid)),
    "SIGTERM",
  );
}

/** Runs a script in a sandbox, around files planted for the purpose, and says what went wrong if anything did. */
export async function trial(sandbox: Sandbox): Promise<string | undefined> {
  const root = mkdtempSync(join(tmpdir(), "colibri-trial-"));
  try {
    const made = (name: string): string => {
      mkdirSync(join(root, name));
      return join(root, name);
    };
    const host: Places = {
      workspace: made("workspace"),
      home: made("home"),
      temp: made("temp"),
      scratch: made("scratch"),
      control: made("control"),
      sockets: made("sockets"),
      self: SELF,
    };
    const planted = join(root, "planted");
    writeFileSync(planted, "planted\n");
    const { self, control, home, temp } = sandbox.view(host);
    const { path, mounts, hidden } = findToolchains(process.env.PATH ?? "", []);
    const plan = { host, readOnly: mounts, writable: [], hidden: [root, ...hidden], cache: root };
    const child = Bun.spawn(sandbox.wrap(["/bin/sh", "-c", SCRIPT, "sh", self, planted, control], plan), {
      cwd: host.workspace,
      env: { PATH: `${path}:/usr/bin:/bin`, HOME: home, ...tempEnv(temp), COLIBRI_TRIAL: "given" },
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
      timeout: TIMEOUT_MS,
    });
    const stderr = child.stderr.text();
    if ((await child.stdout.getReader().read()).value) endInnermost(child.pid);
    const exitCode = await child.exited;
    return exitCode === PASSED ? undefined : (await stderr).trim() || `it exited with ${exitCode}`;
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
