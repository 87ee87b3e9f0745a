import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "../../../ground/host/run.ts";
import { SELF } from "../../../ground/host/self.ts";
import type { Places, Sandbox } from "./sandbox.ts";

const TIMEOUT_MS = 20_000;
/** Not 0 or 1, so that it shows that exit codes come through. */
const PASSED = 42;

const SCRIPT = `
fail() { echo "$1" >&2; exit 1; }
[ "$COLIBRI_TRIAL" = given ] || fail "its environment was lost"
echo > written || fail "its workspace cannot be written"
"$1" --version > /dev/null || fail "Colibri does not run in it"
(read -r line < "$2") 2> /dev/null && fail "it can read a file outside"
(echo > "$3/written") 2> /dev/null && fail "it can write to a read-only directory"
exit ${PASSED}`;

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
    const { self, control } = sandbox.view(host);
    const plan = { host, readOnly: [], writable: [], hidden: [root], cache: root };
    const { exitCode, stderr } = await run(
      sandbox.wrap(["/bin/sh", "-c", SCRIPT, "sh", self, planted, control], plan),
      {
        cwd: host.workspace,
        env: { PATH: "/usr/local/bin:/usr/bin:/bin", COLIBRI_TRIAL: "given" },
        timeoutMs: TIMEOUT_MS,
      },
    );
    return exitCode === PASSED ? undefined : stderr.trim() || `it exited with ${exitCode}`;
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
