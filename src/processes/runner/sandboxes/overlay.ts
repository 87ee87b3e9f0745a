import { closeSync, existsSync, lstatSync, mkdirSync, openSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { removeTree } from "../../../ground/host/files.ts";
import { LAYER } from "../../../ground/host/task-directory.ts";

const PARTS = ["workspace", "home"];

/**
 * Without `volatile`, each unmount would write out the whole disk. Work is saved as a bundle, outside the overlay. The kernel
 * leaves directories that their owner could not even measure. The last process only lives until its namespaces have been opened.
 */
const MOUNT = `for part in ${PARTS.join(" ")}; do
  mount -n -t overlay -o userxattr,volatile,lowerdir=${LAYER}/$part,upperdir=$part,workdir=$1/$part overlay $part || exit
done
chmod 700 $1/*/work
sleep 60 > /dev/null 2>&1 &
echo $!`;

/** A link that leads nowhere counts, since the site would then seem to have lost its files. */
export const isLayered = (root: string): boolean =>
  lstatSync(join(root, LAYER), { throwIfNoEntry: false }) !== undefined;

/** Whether the shared files that a site was laid over have been removed. */
export const hasLostLayer = (root: string): boolean =>
  isLayered(root) && !PARTS.every((part) => existsSync(join(root, LAYER, part)));

/**
 * A site's workspace and home laid over the shared ones that its `layer` link leads to, so that it holds only its own
 * changes. They are mounted once, in namespaces that all of its sandboxes start from: two mounts of one overlay would
 * not see each other's writes. Nothing shows on the host, and nothing outlives the runner.
 */
export class Overlay {
  /** Where other processes of the host can see the workspace whole. */
  readonly workspace: string;
  private readonly descriptors: number[];

  /** `root` holds the site. Throws where the system has no overlays for users. */
  constructor(root: string, user = "runner") {
    const work = `overlay-${user}`;
    removeTree(join(root, work));
    for (const part of PARTS) mkdirSync(join(root, work, part), { recursive: true });
    const argv = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", MOUNT, "sh", work];
    const { success, stdout, stderr } = Bun.spawnSync(argv, { cwd: root });
    if (!success) throw new Error(`The shared files could not be mounted: ${String(stderr).trim()}`);
    const pid = Number(String(stdout));
    this.descriptors = ["ns/user", "ns/mnt", "root"].map((name) => openSync(`/proc/${pid}/${name}`, "r"));
    process.kill(pid, "SIGKILL");
    this.workspace = join(this.held(2), realpathSync(root), "workspace");
  }

  /** The command that runs `argv` where the overlay is mounted. */
  enter(argv: string[]): string[] {
    return ["nsenter", "--preserve-credentials", `--user=${this.held(0)}`, `--mount=${this.held(1)}`, "--", ...argv];
  }

  close(): void {
    for (const descriptor of this.descriptors.splice(0)) closeSync(descriptor);
  }

  private held(index: number): string {
    return `/proc/${process.pid}/fd/${this.descriptors[index]}`;
  }
}
