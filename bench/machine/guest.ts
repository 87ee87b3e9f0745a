import { existsSync, rmSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { $, type Subprocess } from "bun";
import { until } from "../../test/support/until.ts";
import { type Image, USER } from "./image.ts";

/** Software emulation on a busy machine is very slow. */
const PATIENCE_MS = 900_000;

/** A login prompt of the guest's, and then the shell behind it. */
export class Terminal {
  private seen = "";
  private readonly socket: Socket;

  constructor(path: string) {
    this.socket = connect(path).setEncoding("utf8");
    this.socket.on("data", (text) => {
      this.seen += text;
    });
    this.socket.on("error", () => this.socket.destroy());
  }

  private async expect(pattern: RegExp, what: string): Promise<RegExpExecArray> {
    const found = await until(() => pattern.exec(this.seen) ?? this.socket.destroyed, what, PATIENCE_MS).catch(
      () => true,
    );
    if (found === true) throw new Error(`The guest gave no end to: ${what}\n${this.seen}`);
    this.seen = this.seen.slice(found.index + found[0].length);
    return found;
  }

  async logIn(name: string): Promise<void> {
    await this.expect(/login: $/, "the login prompt");
    this.socket.write(`${name}\n`);
    await this.expect(/@guest:~[$#] $/, "the shell's prompt");
    this.socket.write("stty raw -echo; set +o emacs +o history; PS1=; echo ready$?\n");
    await this.expect(/ready0\n/, "the shell");
  }

  logOut(): void {
    this.socket.write("exit\n");
  }

  /** Runs a script that must succeed, and gives what it printed. */
  async run(script: string): Promise<string> {
    this.socket.write(
      `(set -e; eval "$(echo ${Buffer.from(script).toBase64()} | base64 -d)") </dev/null >/dev/shm/$USER 2>&1; code=$?; cat /dev/shm/$USER; echo "<end $code>"\n`,
    );
    const [, output = "", code] = await this.expect(/^(.*)<end (\d+)>\n/s, script);
    if (code !== "0") throw new Error(`${script}\nexited with ${code}: ${output}`);
    return output.trim();
  }
}

/** A machine with one processor, swap and no network. The files of `media` show at /media. */
export class Guest {
  root!: Terminal;
  user!: Terminal;
  private qemu?: Subprocess;
  private readonly image: Image;
  private readonly directory: string;

  constructor(image: Image, directory: string) {
    this.image = image;
    this.directory = directory;
  }

  async makeDisks(media: string): Promise<void> {
    const at = this.directory;
    await $`qemu-img create -q -f qcow2 -F raw -b ${this.image.disk} ${at}/disk.qcow2`;
    await $`truncate -s 1G ${at}/swap.raw && mkswap -q ${at}/swap.raw`.quiet();
    await $`mke2fs -qF -t ext4 -d ${media} ${at}/media.raw 1G`.quiet();
  }

  /** Starts the machine, and logs root in. The user's terminal is left at its prompt. */
  async boot(): Promise<void> {
    const at = (name: string): string => join(this.directory, name);
    const sockets = [at("root.sock"), at("user.sock")] as const;
    for (const socket of sockets) rmSync(socket, { force: true });
    const options = [
      ["-accel", "tcg", "-cpu", "max", "-smp", "1", "-m", "3G", "-nic", "none"],
      ["-nodefaults", "-display", "none", "-no-reboot", "-serial", `file:${at("console.log")}`],
      ["-kernel", this.image.kernel, "-initrd", this.image.initrd],
      ["-append", "root=/dev/vda rw console=ttyS0 quiet mitigations=off systemd.default_timeout_start_sec=900"],
      // QEMU keeps a qcow2 file's tables in its own memory until the guest flushes, as a disk does with its cache.
      ["-drive", `if=virtio,format=qcow2,cache=writeback,file=${at("disk.qcow2")}`],
      ["-drive", `if=virtio,format=raw,file=${at("swap.raw")}`],
      ["-drive", `if=virtio,format=raw,readonly=on,file=${at("media.raw")}`],
      ["-device", "virtio-rng-pci", "-device", "virtio-serial-pci"],
      ...sockets.map((path, index) => [
        ...["-chardev", `socket,id=tty${index},path=${path},server=on,wait=off`],
        ...["-device", `virtconsole,chardev=tty${index}`],
      ]),
    ];
    this.qemu = Bun.spawn(["nice", "qemu-system-x86_64", ...options.flat()], { stdout: "inherit" });
    await until(() => sockets.every(existsSync), "QEMU to start");
    [this.root, this.user] = [new Terminal(sockets[0]), new Terminal(sockets[1])];
    await this.root.logIn("root");
  }

  logIn(): Promise<void> {
    return this.user.logIn(USER);
  }

  async shutDown(): Promise<void> {
    await this.root.run("systemd-run --quiet --on-active=1 --timer-property=AccuracySec=1 systemctl reboot");
    await this.qemu?.exited;
  }

  async cutPower(): Promise<void> {
    this.qemu?.kill("SIGKILL");
    await this.qemu?.exited;
  }
}
