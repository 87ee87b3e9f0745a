import type { Call } from "../shell/call.ts";
import { exceptLooking, HOST_CHANGE, type Program, type Programs, PUBLISHING } from "./program.ts";

const CONTROL: Program = { effect: "control" };

/** From a sandbox, the daemon puts the command itself to the gate. Elsewhere it would go with the operator's rights. */
const ON_A_NODE: Program = { also: (call) => (call.shell.disposable ? undefined : call.effect("tool")) };

const onlyLooks = exceptLooking.bind(null, HOST_CHANGE);

/** It only looks when given one of these options. */
const looksWith = (flags: string): Program => ({ ...HOST_CHANGE, when: { [flags]: { effect: undefined } } });

/** It only looks unless its arguments match. */
const changesIf = (pattern: RegExp): Program => ({
  also: (call) => (pattern.test(call.args.join(" ")) ? call.effect("change_host") : undefined),
});

const sparesColibri = (call: Call): void =>
  /\bcolibri(-daemon|\.service)?(\s|$)/.test(call.args.join(" ")) ? call.effect("control") : undefined;

/** No task starts these, so whoever names one means the machine's. */
const MACHINE_SERVICES = /\b(init|systemd|launchd|sshd?|dockerd?|containerd|cron|Xorg)\b/;
const SERVERS = /\b(nginx|apache2|httpd|postgres\w*|mysqld?|mariadbd?|mongod|redis\S*)\b/;

/** An agent in a sandbox sees only its own processes. Elsewhere a name may match anyone's. */
function killByName(call: Call): void {
  sparesColibri(call);
  const wide =
    call.args.every((arg) => /^(-.*|[.*]+)$/.test(arg)) || call.args.some((arg) => /^(-u|-U|--user)$/.test(arg));
  const mayBeOthers = !call.shell.disposable || (call.shell.effects.places.scene.seesHost && SERVERS.test(call.line));
  if (wide || mayBeOthers || MACHINE_SERVICES.test(call.line)) call.effect("change_host");
}

const containers = onlyLooks("ps ls list images logs inspect info config history stats top search", {
  verbs: { push: PUBLISHING, "build bake": { when: { "--push": PUBLISHING } } },
});

const PACKAGE_QUERIES = "list search show info policy depends shellenv";
const SIMULATION = /^(-[qy]*s[qy]*|--(simulate|dry-run|just-print|no-act))$/;
/** Any other option could undo a simulation, and so could a word such as `no`, which apt takes for an option's value. */
const BESIDE_SIMULATION =
  /^(-[qy]+|--(yes|quiet|no-install-recommends)|(?!(no|false|off|without|disable|\d+)$)[a-z0-9][a-z0-9.+:=~-]*)$/;

const simulates = ({ args }: Call): boolean =>
  args.some((arg) => SIMULATION.test(arg)) &&
  args.some((arg) => /^(install|remove|purge|autoremove|(dist-|full-)?upgrade|build-dep)$/.test(arg)) &&
  args.every((arg) => SIMULATION.test(arg) || BESIDE_SIMULATION.test(arg));

/** Programs that change the machine itself. */
export const SYSTEM: Programs = {
  [`shutdown reboot halt poweroff init telinit kexec killall5 mkfs newfs mke2fs mkswap fsck e2fsck tune2fs resize2fs
    wipefs blkdiscard badblocks cfdisk sgdisk gdisk hdparm cryptsetup mdadm losetup swapon swapoff umount mknod lvremove
    vgremove pvremove lvcreate lvreduce lvresize pvcreate dmsetup useradd userdel usermod adduser deluser rmuser groupadd
    groupdel groupmod gpasswd passwd chpasswd chsh chage pw visudo vipw sudoedit dscl modprobe insmod rmmod kldload
    kldunload sysrc update-rc.d update-grub grub-install update-ca-certificates update-locale
    locale-gen dpkg-reconfigure chkconfig rc-update setenforce setcap firewall-cmd pfctl ipfw ifup ifdown
    nmcli hwclock at batch csrutil spctl nvram jail bastille iocage bectl freebsd-update softwareupdate auditctl security
    secret-tool virsh ctr mkdosfs mkntfs nvme lvm geli gbde pm-suspend pm-hibernate rtcwake yay paru
    partprobe lvchange pmset ipmitool busctl invoke-rc.d pg_ctlcluster iptables-restore atrm fcrontab checkinstall augtool
    setsebool semanage certbot nix-collect-garbage ssh-add pass gopass op bw keyring`]: HOST_CHANGE,
  "fdisk sfdisk parted": looksWith("-l --list"),
  crontab: changesIf(/^(?!(-u \S+ )?-l$)/),
  "iptables ip6tables": looksWith("-L -S --list"),
  "dpkg rpm update-alternatives": looksWith(
    "-l -L -s -S -q --display --get-selections --list --listfiles --status --search --print-architecture --query",
  ),
  ldconfig: looksWith("-p --print-cache"),
  pacman: looksWith("-Q"),
  "mount hostname": changesIf(/(^| )[^- ]|-a\b/),
  sysctl: changesIf(/=|-p\b|--system|--load/),
  "ip route ifconfig tc bridge iw": changesIf(/\b(add|del|delete|set|flush|change|replace|up|down|destroy)\b/),
  journalctl: changesIf(/--(vacuum|rotate|flush)/),
  "hostnamectl timedatectl localectl loginctl": changesIf(
    /\b(set-|hostname |terminate|kill|enable|poweroff|reboot|suspend)/,
  ),
  "defaults gsettings dconf xdg-settings xdg-mime": changesIf(
    /\b(write|delete|import|set|reset\S*|load|default \S+ \S)/,
  ),
  "keytool mkcert": changesIf(/-(cacerts|(un)?install)\b/),
  getent: changesIf(/shadow/),
  "dbus-send gdbus": changesIf(/--system/),
  "gpg gpg2": changesIf(/--export-secret|^(?!.*--homedir).*--(delete-|import|edit-key|(\w{1,8}-)?gen(erate)?-key)/),
  "zfs zpool gpart diskutil btrfs nft ufw": onlyLooks("list get status show info iostat history"),
  "systemctl launchctl supervisorctl": onlyLooks(
    "status show cat list list-units list-unit-files is-active is-enabled",
    { options: { "-H -M --host --machine": "data" }, also: sparesColibri },
  ),
  "service rc-service": {
    also(call) {
      if (/status/.test(call.args.at(-1) ?? "")) return;
      call.effect("change_host");
      sparesColibri(call);
    },
  },
  "aptitude dnf yum zypper apk pkg snap flatpak brew port emerge nix-env": onlyLooks(PACKAGE_QUERIES),
  "apt apt-get": onlyLooks(PACKAGE_QUERIES, {
    effect: undefined,
    also(call) {
      const onlyAsks = /^(-v|--version|--help|\S+ --help)$/.test(call.args.join(" "));
      if (!onlyAsks && !(call.shell.disposable && simulates(call))) call.effect("change_host");
    },
  }),
  "docker podman nerdctl docker-compose podman-compose crictl lxc incus": {
    ...containers,
    options: { "-f --file --context -p --project-name": "data", "-H --host": "url" },
    verbs: { ...containers.verbs, "compose container image volume network buildx": containers },
  },
  kill: {
    also(call) {
      const targets = call.args.slice(call.args.length > 1 && call.args[0]?.startsWith("-") ? 1 : 0);
      if (targets.some((target) => target === "1" || target === "-1")) call.effect("change_host");
    },
  },
  "pkill killall": { operands: ["data"], also: killByName },
  "colibri colibri-daemon": {
    effect: "tool",
    options: { "--socket": "list" },
    verbs: {
      "approve deny grant grants revoke stop daemon gateway node init service": CONTROL,
      call: { ...CONTROL, verbs: { "subtask.create subtask.list operator.ask": {} } },
      canvas: ON_A_NODE,
      nodes: { verbs: { "approve reject revoke": CONTROL, "invoke run notify": ON_A_NODE } },
      "help status list-tasks show logs diff wait report cost approvals decisions gate memory skills mcp hook": {},
    },
  },
};
