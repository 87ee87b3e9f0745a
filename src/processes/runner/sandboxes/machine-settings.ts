import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";

/** What any program may need. */
const COMMON =
  /^(hosts|nsswitch\.conf|services|protocols|localtime|timezone|os-release|\w+[-_](release|version)|ld\.so\.cache|ld-musl.*|alternatives|fonts|mime\.types|magic|papersize|crypto-policies|java.*|python3.*|perl|php|R|chromium\.d)$/;
/** These describe the machine's own services and network, or would point a tool past the sandbox's proxy. */
const MACHINES_OWN =
  /^(ssh|ssl|pki|apt|dnf|yum.*|sudo.*|passwd|systemd|docker|containerd|cloud|cron.*|hostname|git|colibri|environment\.d|opt|postgresql|mysql)$/;
const PACKAGE_DIRECTORIES = ["/usr/share", "/usr/lib", "/usr/lib64", "/usr/bin"];
const CREDENTIAL =
  /^(?![ \t]*[#;]).*(passw(or)?d|passphrase|secret|token|_auth|api.?key)\w*["']?[ \t]*[=:>][ \t]*[^\s<]|:\/\/[^\s/:]+:[^\s/]+@|PRIVATE KEY/im;
const LARGEST_BYTES = 4 * 1024 * 1024;
const OTHERS_READ = 0o004;

/** A package keeps its settings in a directory of its own name. What someone else put in `/etc` has no such name. */
const isPackaged = (name: string): boolean =>
  !MACHINES_OWN.test(name) && PACKAGE_DIRECTORIES.some((directory) => existsSync(join(directory, name)));

function copy(from: string, to: string, isSafe: (bytes: Buffer) => boolean): void {
  const stats = lstatSync(from, { throwIfNoEntry: false });
  if (!stats || !(stats.mode & OTHERS_READ)) return;
  if (stats.isSymbolicLink()) {
    symlinkSync(readlinkSync(from), to);
  } else if (stats.isDirectory()) {
    mkdirSync(to);
    for (const name of readdirSync(from)) copy(join(from, name), join(to, name), isSafe);
  } else if (stats.isFile() && stats.size <= LARGEST_BYTES) {
    const bytes = readFileSync(from);
    if (isSafe(bytes)) writeFileSync(to, bytes, { mode: stats.mode & 0o755 });
  }
}

const holdsNoCredential = (bytes: Buffer): boolean => !CREDENTIAL.test(String(bytes).replace(/<!--.*?-->/gs, ""));

/**
 * The directory that a sandbox sees as `/etc`: a copy of the settings of the machine's packages, with only the files
 * that anyone may read and that hold no credential, plus `own`. It is made once a day, when `source` changes, and
 * after each boot, since a power cut may have emptied its files.
 */
export function machineSettings(cache: string, own: Record<string, string>, source = "/etc"): string {
  // Files such as `resolv.conf` change all day, and are not copied.
  const names = readdirSync(source).filter((name) => COMMON.test(name) || !/\.conf$|^(mtab|adjtime)$|^\./.test(name));
  const changed = names.map((name) => lstatSync(join(source, name), { throwIfNoEntry: false })?.ctimeMs);
  const period = [new Date().toDateString(), readFileSync("/proc/sys/kernel/random/boot_id", "utf8")];
  const root = join(cache, Bun.hash(JSON.stringify([names, changed, own, period])).toString(36));
  if (existsSync(root)) return join(root, "etc");

  mkdirSync(cache, { recursive: true });
  const fresh = mkdtempSync(`${root}-`);
  mkdirSync(join(fresh, "etc"));
  for (const name of names) {
    // A link at the top, such as `localtime`, may lead to a place that the sandbox does not show.
    const [from, to] = [
      existsSync(join(source, name)) ? realpathSync(join(source, name)) : "",
      join(fresh, "etc", name),
    ];
    if (COMMON.test(name)) copy(from, to, () => true);
    else if (isPackaged(name)) copy(from, to, holdsNoCredential);
  }
  for (const [name, text] of Object.entries(own)) {
    const path = join(fresh, "etc", name);
    // Writing through a copied link would reach the machine's own file.
    if (lstatSync(path, { throwIfNoEntry: false })) continue;
    mkdirSync(name.endsWith("/") ? path : dirname(path), { recursive: true });
    if (!name.endsWith("/")) writeFileSync(path, text, { flag: "wx" });
  }
  // Retention goes by this file.
  writeFileSync(join(fresh, "ready"), "");
  try {
    renameSync(fresh, root);
  } catch {
    // Another runner has made it meanwhile.
    rmSync(fresh, { recursive: true });
  }
  return join(root, "etc");
}
