import { appendFileSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { $ } from "bun";

export const USER = "user";
const SUITE = "bookworm";
const PACKAGES = [
  ...["linux-image-cloud-amd64", "systemd", "systemd-sysv", "dbus", "dbus-user-session", "libpam-systemd"],
  ...["udev", "kmod", "sudo", "procps", "git", "bubblewrap", "curl"],
];
const FSTAB = `/dev/vda / ext4 defaults 0 0
/dev/vdb none swap sw 0 0
/dev/vdc /media ext4 ro 0 0
`;

export interface Image {
  disk: string;
  kernel: string;
  initrd: string;
}

async function debianMirror(): Promise<string> {
  const uris = await $`apt-get indextargets --format ${"$(REPO_URI)"} ${"Label: Debian"}`.text();
  const mirror = process.env.DEBIAN_MIRROR ?? uris.split("\n")[0];
  if (!mirror) throw new Error("apt knows no Debian mirror. Run apt-get update, or set DEBIAN_MIRROR.");
  return mirror;
}

/** An account that may use sudo, and a login prompt on each console. The guest has no network, so none has a password. */
async function settle(root: string): Promise<void> {
  await $`chroot ${root} sh -ec ${`id ${USER} || useradd -m -s /bin/bash ${USER}; passwd -d ${USER}; passwd -d root`}`.quiet();
  await $`chroot ${root} systemctl enable serial-getty@hvc0 serial-getty@hvc1`.quiet();
  writeFileSync(join(root, "etc/sudoers.d", USER), `${USER} ALL=(ALL) NOPASSWD: ALL\n`);
  writeFileSync(join(root, "etc/fstab"), FSTAB);
  // Under emulation on a busy machine, the consoles can take longer to appear than systemd would wait.
  appendFileSync(join(root, "etc/systemd/system.conf"), "DefaultDeviceTimeoutSec=900\n");
  writeFileSync(join(root, "etc/hostname"), "guest\n");
  appendFileSync(join(root, "etc/hosts"), "127.0.0.1 localhost guest\n");
}

/** Debian as it installs itself, made once and kept in the user's cache. Making it needs root. */
export async function baseImage(): Promise<Image> {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "colibri-machine");
  const root = join(cache, "root");
  const image = { disk: join(cache, "disk.raw"), kernel: join(cache, "vmlinuz"), initrd: join(cache, "initrd.img") };
  if (existsSync(image.disk)) return image;
  mkdirSync(cache, { recursive: true });
  // debootstrap removes its own folder last.
  if (!existsSync(root) || existsSync(join(root, "debootstrap"))) {
    await $`nice debootstrap --variant=minbase --include=${PACKAGES.join(",")} ${SUITE} ${root} ${await debianMirror()}`;
  }
  await settle(root);
  await $`cp -L ${root}/vmlinuz ${root}/initrd.img ${cache}`;
  await $`mke2fs -qF -t ext4 -E lazy_itable_init=0 -d ${root} ${image.disk}.new 16G`.quiet();
  renameSync(`${image.disk}.new`, image.disk);
  rmSync(root, { recursive: true });
  return image;
}
