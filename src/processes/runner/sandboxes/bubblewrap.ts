import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { isWithin } from "../../../ground/host/files.ts";
import { run } from "../../../ground/host/run.ts";
import { machineSettings } from "./machine-settings.ts";
import { namespaceAdvice } from "./namespace-advice.ts";
import { type Places, type Sandbox, type SandboxPlan, WRITABLE_PLACES } from "./sandbox.ts";

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/sys/devices/system/cpu"];

const TRUST = [
  "/etc/ssl/certs",
  "/etc/ssl/cert.pem",
  "/etc/ssl/openssl.cnf",
  "/etc/pki/tls/certs",
  "/etc/pki/ca-trust",
];

/** Every attempt sees the same paths, so what setup wrote in one workspace is right in a copy of it. */
const INSIDE: Required<Places> = {
  workspace: "/workspace",
  home: "/sandbox/home",
  temp: "/tmp",
  scratch: "/sandbox/scratch",
  control: "/sandbox/control",
  sockets: "/sandbox/sockets",
  objects: "/sandbox/objects",
  self: "/sandbox/bin/colibri",
};

/** The runner starts it in a session of its own with no terminal, so there is none to push keys into. */
const ISOLATION = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"];

/** Inside, nobody is root, even when the daemon is: PostgreSQL and some agents refuse to run as root. */
const UID = process.getuid?.() || 1000;
const GID = process.getgid?.() || 1000;
const USER = ["--unshare-user", "--uid", String(UID), "--gid", String(GID)];
/** Codex runs commands in the account's shell, and models write for bash. */
const SHELL = existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh";
/** They give its user the right home, and name none of the host's. */
const ACCOUNTS = {
  passwd: `root:x:0:0::/root:/bin/sh\nagent:x:${UID}:${GID}::${INSIDE.home}:${SHELL}\nnobody:x:65534:65534::/:/bin/false\n`,
  group: `root:x:0:\nagent:x:${GID}:\nnogroup:x:65534:\n`,
};

const INSTALL = "Install it with: sudo apt-get install bubblewrap (or dnf install, pacman -S, apk add)";

interface Mount {
  at: string;
  args: string[];
}

const program = (): string | null => Bun.which("bwrap");
const bind = (flag: string, from: string, at = from): Mount => ({ at, args: [flag, from, at] });

const systemMounts = (): Mount[] =>
  SYSTEM.filter(existsSync).map((path) =>
    lstatSync(path).isSymbolicLink() ? bind("--symlink", readlinkSync(path), path) : bind("--ro-bind", path),
  );

/** `/etc` is a copy, with a place in it for each of the host's paths that is shown there as it is. */
function settingsMount(cache: string, shown: string[]): Mount {
  const places = shown
    .filter((path) => path.startsWith("/etc/"))
    .map((path) => [path.slice("/etc/".length) + (statSync(path).isDirectory() ? "/" : ""), ""]);
  return bind(
    "--ro-bind",
    machineSettings(join(cache, "settings"), { ...Object.fromEntries(places), ...ACCOUNTS }),
    "/etc",
  );
}

/** Covers each hidden path wherever one of `shown` would reveal it, by its own name or through a link. */
function covers(hidden: string[], shown: string[]): Mount[] {
  const sources = shown.map((at) => ({ at, real: realpathSync(at) }));
  return hidden.filter(existsSync).flatMap((path) => {
    const secret = realpathSync(path);
    return sources
      .filter(({ real }) => isWithin(secret, real) && secret !== real)
      .map(({ at, real }) => join(at, secret.slice(real.length)))
      .map((at) =>
        statSync(secret).isDirectory() ? { at, args: ["--tmpfs", at] } : bind("--ro-bind", "/dev/null", at),
      );
  });
}

function mountsFor({ host, readOnly, writable, hidden, cache, standIns = {} }: SandboxPlan): Mount[] {
  const system = systemMounts();
  const wanted = [...new Set([...TRUST, ...readOnly])].filter(existsSync);
  const roots = [...system.map(({ at }) => at), ...wanted];
  const isShownAnyway = (path: string): boolean =>
    roots.some(
      (root) =>
        (root !== path || SYSTEM.includes(path)) &&
        isWithin(path, root) &&
        !hidden.some((secret) => isWithin(path, secret) && isWithin(secret, root)),
    );
  const extra = wanted.filter((path) => !isShownAnyway(path));
  const own = Object.entries(host).flatMap(([place, path]) =>
    path ? [bind(WRITABLE_PLACES.includes(place) ? "--bind" : "--ro-bind", path, INSIDE[place as keyof Places])] : [],
  );
  return [
    ...system,
    settingsMount(cache, [...extra, ...writable, ...Object.keys(standIns)]),
    ...own,
    ...Object.entries(standIns).map(([place, path]) => bind("--bind", path, place)),
    ...covers(hidden, ["/usr", ...extra, ...writable]),
    ...extra.map((path) => bind("--ro-bind", path)),
    ...writable.map((path) => bind("--bind", path)),
    // A parent must be in place before anything beneath it.
  ].sort((a, b) => a.at.length - b.at.length);
}

/** Linux namespaces. The root is built from an allowlist, since a read-only `/` would still reach every socket. */
export const bubblewrap: Sandbox = {
  name: "bubblewrap",
  sharesNetwork: false,
  containsProcesses: true,

  async probe() {
    const bwrap = program();
    if (!bwrap) return `bubblewrap is not installed. ${INSTALL}`;
    const { exitCode, stderr } = await run([
      bwrap,
      ...ISOLATION,
      ...USER,
      ...systemMounts().flatMap(({ args }) => args),
      "true",
    ]);
    if (exitCode === 0) return undefined;
    return `bubblewrap cannot build a sandbox here (${stderr.trim()}). It needs unprivileged user namespaces. ${namespaceAdvice()}`;
  },

  view: (host) => ({ ...INSIDE, objects: host.objects && INSIDE.objects }),

  wrap(argv, plan) {
    const mounts = mountsFor(plan);
    const sealed = mounts.filter(({ args }) => args[0] === "--tmpfs").map(({ at }) => at);
    return [
      program() ?? "bwrap",
      ...ISOLATION,
      ...USER,
      ...mounts.flatMap(({ args }) => args),
      ...[...sealed, "/"].flatMap((path) => ["--remount-ro", path]),
      "--chdir",
      INSIDE.workspace,
      "--",
      ...argv,
    ];
  },
};
