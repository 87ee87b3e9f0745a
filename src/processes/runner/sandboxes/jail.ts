import { type Dirent, existsSync, readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { isWithin } from "../../../ground/host/files.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { ELEVATORS, type Elevator, JAIL_PROGRAM, jailProgram, jailSetup } from "./jail-setup.ts";
import type { Sandbox, SandboxPlan } from "./sandbox.ts";
import { realPaths, type Shown, shownBy } from "./shown.ts";
import { trial } from "./trial.ts";

/** What the jail program mounts by itself. */
const SYSTEM =
  /^\/(s?bin|lib|libexec|etc|dev|var\/run|usr\/(local\/)?(s?bin|lib|libdata|libexec|include|share)|usr\/local\/(go\d|llvm|openjdk)[^/]*)(\/|$)/;
const HOLDS_SYSTEM = ["/", "/usr", "/usr/local", "/var"];

/** Gaining root clears the environment, and arguments are public, so it goes round by a read-only file. */
const SAVE_ENVIRONMENT = 'file=$1; shift; (umask 077; export -p > "$file") && exec "$@"';
const RESTORE_ENVIRONMENT = '. "$1" && cd "$2" && shift 2 && exec "$@"';

const isMountable = (kind: Stats | Dirent): boolean => kind.isFile() || kind.isDirectory();

/** The jail program refuses one mount within another, so a directory with an exception in it is shown entry by entry. */
function mountsFor(plan: SandboxPlan): Shown[] {
  const inside = bubblewrap.view(plan.host);
  // nullfs mounts nothing else, so a forwarded socket is relayed.
  const shown = shownBy(plan, inside).filter(({ real }) => isMountable(statSync(real)));
  const hidden = realPaths(plan.hidden);
  const exposed = hidden.find((path) => path.startsWith("/usr/local/") && SYSTEM.test(path));
  if (exposed) throw new Error(`A jail cannot hide ${exposed}, which lies among the system's programs. Move it.`);
  const beneath = (path: string, directory: string): boolean => path !== directory && isWithin(path, directory);
  const flatten = (mount: Shown): Shown[] => {
    if (SYSTEM.test(mount.at)) return [];
    if (Object.values(inside).includes(mount.at)) return [mount];
    const hasException =
      HOLDS_SYSTEM.includes(mount.at) ||
      hidden.some((path) => beneath(path, mount.real)) ||
      shown.some(({ at, writable }) => beneath(at, mount.at) && writable !== mount.writable);
    if (!hasException) return [mount];
    return readdirSync(mount.real, { withFileTypes: true })
      .filter(isMountable)
      .map(({ name }) => ({ ...mount, real: join(mount.real, name), at: join(mount.at, name) }))
      .filter(({ real, at }) => !hidden.includes(real) && !shown.some((other) => other.at === at))
      .flatMap(flatten);
  };
  const mounts = [...new Map(shown.flatMap(flatten).map((mount) => [mount.at, mount])).values()];
  return mounts.filter(({ at }) => !mounts.some((outer) => beneath(at, outer.at)));
}

/** FreeBSD. It looks from inside as bubblewrap does, and has a network of its own with only a loopback. */
export function jailThrough(elevator: Elevator | undefined, program = JAIL_PROGRAM): Sandbox {
  const jail: Sandbox = {
    name: "jail",
    sharesNetwork: false,
    // All in it ends with its first process, but that outlives a runner that dies.
    containsProcesses: false,

    async probe() {
      const { username, uid } = userInfo();
      const problem = await problemFor(username, uid);
      if (problem === undefined || uid === 0) return problem;
      const steps = jailSetup(username, uid, elevator).map((step) => `  ${step}`);
      return [`${problem} Set jails up once, as root, on FreeBSD 14 or later:`, ...steps].join("\n");
    },

    view: bubblewrap.view,

    wrap(argv, plan) {
      const inside = jail.view(plan.host);
      const environment = `environment-${crypto.randomUUID()}`;
      return [
        ...["/bin/sh", "-c", SAVE_ENVIRONMENT, "sh", join(plan.host.control, environment)],
        ...(elevator?.argv ?? []),
        program,
        ...mountsFor(plan).flatMap(({ real, at, writable }) => [writable ? "rw" : "ro", real, at]),
        ...["--", "/bin/sh", "-c", RESTORE_ENVIRONMENT, "sh", join(inside.control, environment), inside.workspace],
        ...argv,
      ];
    },
  };

  async function problemFor(user: string, uid: number): Promise<string | undefined> {
    if (uid === 0) return "A jail's user must not be root. Run Colibri as a user of its own.";
    if (!elevator) return "None of doas, sudo and mdo is installed.";
    if (!existsSync(program)) return `${program} is not installed.`;
    if (readFileSync(program, "utf8") !== jailProgram(user)) return `${program} is for another user or version.`;
    const problem = await trial(jail);
    return problem && `A jail does not work here (${problem}).`;
  }

  return jail;
}

export const jail: Sandbox = jailThrough(ELEVATORS.find(({ argv }) => existsSync(argv[0])));
