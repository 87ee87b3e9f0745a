import { existsSync, readFileSync } from "node:fs";

/** A file's text without its newline, or undefined if there is none. */
type Look = (path: string) => string | undefined;

const look: Look = (path) => (existsSync(path) ? readFileSync(path, "utf8").trim() : undefined);

/** Why this machine keeps user namespaces from bubblewrap, going by what it says of itself, and what to do. */
export function namespaceAdvice(read: Look = look, env: NodeJS.ProcessEnv = process.env): string {
  const isContainer = ["/.dockerenv", "/run/.containerenv"].some((path) => read(path) !== undefined);
  // A container shows its host's settings, which are seldom the first obstacle.
  if (isContainer || env.KUBERNETES_SERVICE_HOST || env.container) {
    return 'This is a container, whose runtime must allow them: see "Containers" in docs/other-systems.md.';
  }
  if (read("/proc/sys/kernel/osrelease")?.endsWith("-Microsoft")) {
    return "WSL 1 has none. In Windows, run: wsl --set-version DISTRIBUTION 2";
  }
  if (read("/proc/sys/user/max_user_namespaces") === "0") {
    return "They are switched off. As root: sysctl user.max_user_namespaces=15000";
  }
  if (read("/proc/sys/kernel/unprivileged_userns_clone") === "0") {
    return "They are switched off. As root: sysctl kernel.unprivileged_userns_clone=1";
  }
  if (read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") === "1") {
    return 'AppArmor withholds them until bubblewrap has a profile: see "Ubuntu 24.04" in docs/other-systems.md.';
  }
  return "A chroot, another sandbox or a service's restrictions can withhold them.";
}
