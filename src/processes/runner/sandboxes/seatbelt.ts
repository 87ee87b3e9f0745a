import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { RelaySetting } from "../inside/relay.ts";
import type { Sandbox, SandboxPlan } from "./sandbox.ts";
import { realPaths, shownBy } from "./shown.ts";
import { trial } from "./trial.ts";

const PROGRAM = "/usr/bin/sandbox-exec";

const ancestorsOf = (path: string): string[] => (path === "/" ? [] : [dirname(path), ...ancestorsOf(dirname(path))]);

const SYSTEM = [
  ...["/usr", "/bin", "/sbin", "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes"],
  ...["/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Java"],
  // Apple's git and compilers look up which Xcode to use, and whether its licence was accepted.
  ...["/private/var/db/xcode_select_link", "/Library/Preferences/com.apple.dt.Xcode.plist"],
  ...["/opt/homebrew", "/nix/store", "/private/var/select", "/private/var/db/timezone", "/private/var/db/dyld"],
  ...["ssl", "hosts", "passwd", "group", "services", "protocols", "localtime"].map((name) => `/private/etc/${name}`),
];
/** Homebrew keeps its services' data beside its programs. */
const SERVICE_DATA = ["/opt/homebrew/var", "/usr/local/var"];

/** What lies on the way to those. */
const SYSTEM_STEPS = [...new Set(["/Applications", "/dev", ...SYSTEM.flatMap(ancestorsOf)])];

/** A terminal that is opened inside comes with the extension, so the user's own stay closed. */
const TERMINALS = `(allow file-read* file-write* file-ioctl (literal "/dev/ptmx") (literal "/dev/tty"))
(allow file-read* file-write* (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow file-read-metadata file-ioctl (regex #"^/dev/ttys[0-9]+$"))`;

/** Codex exits unless it can look for its administrator's settings. Other programs' preferences can hold tokens. */
const PREFERENCES = `(allow mach-lookup (global-name "com.apple.cfprefsd.daemon") (global-name "com.apple.cfprefsd.agent") (local-name "com.apple.cfprefsd.agent"))
(allow ipc-posix-shm-read* (ipc-posix-name-prefix "apple.cfprefs."))
(allow user-preference-read (preference-domain "com.openai.codex") (preference-domain "com.apple.dt.Xcode") (preference-domain "kCFPreferencesAnyApplication"))`;

/** PostgreSQL needs these. System V's have no names to narrow them by, so only a repository with services gets them. */
const SHARED_MEMORY = `(allow ipc-sysv-shm ipc-sysv-sem)
(allow ipc-posix-shm* (ipc-posix-name-prefix "/PostgreSQL."))`;

const BASE = `(version 1)
(deny default)
(allow process-fork process-exec sysctl-read pseudo-tty ipc-posix-sem)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow signal process-info* (target same-sandbox))
(allow system-sched (target self))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow file-read* (literal "/") (literal "/etc") (literal "/tmp") (literal "/var"))
(allow file-read* file-map-executable (regex #"^/Applications/Xcode[^/]*[.]app(/|$)"))
(allow file-read* (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write* file-ioctl (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow file-read* file-write* (literal "/dev/stdin") (literal "/dev/stdout") (literal "/dev/stderr"))`;

const hide = (filter: string): string => `(deny file-read* file-write* ${filter})`;
const readOnly = (filter: string): string =>
  `(allow file-read* file-map-executable ${filter}) (deny file-write* ${filter})`;
const readWrite = (filter: string): string => `(allow file-read* file-map-executable file-write* ${filter})`;

/** Where a path will be once it is made. */
const futurePath = (path: string): string =>
  existsSync(path) ? realpathSync(path) : join(futurePath(dirname(path)), basename(path));

function relayOf([program, command, setting = "{}"]: string[], { host }: SandboxPlan): Partial<RelaySetting> {
  return program === host.self && command === "relay" ? JSON.parse(setting) : {};
}

/** Paths reach the profile as parameters, so that none can be read as part of it. */
function profileFor(argv: string[], plan: SandboxPlan): { profile: string; paths: string[] } {
  const paths: string[] = [];
  const param = (path: string): string => `(param "P${paths.push(path) - 1}")`;
  const { host, hidden } = plan;
  const shown = [
    ...shownBy({ ...plan, writable: [], standIns: {} }, host),
    ...plan.writable.map((at) => ({ real: futurePath(at), at, writable: true })),
  ];
  const rules = [
    ...[...SERVICE_DATA, ...realPaths(hidden)].map((path) => ({ path, rule: hide })),
    ...SYSTEM.map((path) => ({ path, rule: readOnly })),
    ...shown.map(({ real, writable }) => ({ path: real, rule: writable ? readWrite : readOnly })),
  ];
  const { workspace, temp, home, sockets } = host;
  const steps = new Set(shown.flatMap(({ real, at }) => [at, ...ancestorsOf(at), ...ancestorsOf(real)]));
  const forwarded = realPaths(plan.readOnly).filter((path) => statSync(path).isSocket());
  const { ports = {}, services = {} } = relayOf(argv, plan);
  const lines = [
    BASE,
    TERMINALS,
    PREFERENCES,
    ...(Object.keys(services).length > 0 ? [SHARED_MEMORY] : []),
    // The last rule that matches decides, so a path comes after those that hold it.
    ...rules.sort((a, b) => a.path.length - b.path.length).map(({ path, rule }) => rule(`(subpath ${param(path)})`)),
    ...[...steps, ...SYSTEM_STEPS].map((path) => `(allow file-read-metadata (literal ${param(path)}))`),
    ...realPaths([workspace, temp, home]).map(
      (path) => `(allow network-bind network-inbound (local unix-socket (subpath ${param(path)})))`,
    ),
    ...realPaths([workspace, temp, home, sockets, ...forwarded]).map(
      (path) => `(allow network-outbound (remote unix-socket (subpath ${param(path)})))`,
    ),
    // The loopback is the host's, with its services and other attempts' relays, so only this sandbox's ports are open.
    ...Object.keys(ports).map((port) => `(allow network-outbound (remote ip "localhost:${Number(port)}"))`),
  ];
  return { profile: lines.join("\n"), paths };
}

/** macOS. Nothing can be mounted, so every path stays where it is and a profile denies all but the plan's. */
export const seatbelt: Sandbox = {
  name: "seatbelt",
  sharesNetwork: true,
  containsProcesses: false,

  async probe() {
    if (!existsSync(PROGRAM)) return `${PROGRAM}, which comes with macOS, is missing.`;
    const problem = await trial(seatbelt);
    return problem && `Seatbelt does not work here (${problem}). One cause is running Colibri inside another sandbox.`;
  },

  view: (host) => host,

  wrap(argv, plan) {
    const { profile, paths } = profileFor(argv, plan);
    return [PROGRAM, "-p", profile, ...paths.map((path, index) => `-DP${index}=${path}`), "--", ...argv];
  },
};
