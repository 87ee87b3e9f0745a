import { dirname } from "node:path";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import script from "./colibri-jail.sh" with { type: "text" };

export const JAIL_PROGRAM = "/usr/local/libexec/colibri-jail";
const JAIL_ROOT = "/usr/local/colibri/root";

/** A way to run the jail program as root with no prompt. */
export interface Elevator {
  argv: [string, ...string[]];
  /** The commands that let a user do so. */
  permit(user: string, uid: number): string[];
}

const DOAS: Elevator = {
  argv: ["/usr/local/bin/doas", "-n"],
  permit: (user) => [
    "pkg install doas",
    `echo 'permit nopass ${user} as root cmd ${JAIL_PROGRAM}' >> /usr/local/etc/doas.conf`,
  ],
};

/** In order of preference. `mdo` cannot be held to one program. */
export const ELEVATORS: Elevator[] = [
  DOAS,
  {
    argv: ["/usr/local/bin/sudo", "-n"],
    permit: (user) => [`echo '${user} ALL=(root) NOPASSWD: ${JAIL_PROGRAM}' > /usr/local/etc/sudoers.d/colibri`],
  },
  {
    argv: ["/usr/bin/mdo"],
    permit: (user, uid) => [
      ...DOAS.permit(user, uid),
      `# Or keep to mdo, with a mac_do(4) rule from uid ${uid} to root, which gives ${user} all of root's power.`,
    ],
  },
];

/** The privileged program, for one user. */
export function jailProgram(user: string): string {
  if (!/^[a-z_][\w.-]*$/i.test(user)) throw new ColibriError("INVALID_PARAMS", "Expected the name of a user.");
  return script.replace("@USER@", user);
}

/** What root has to run, once. */
export function jailSetup(user: string, uid: number, elevator = DOAS): string[] {
  return [
    `mkdir -p ${JAIL_ROOT} ${dirname(JAIL_PROGRAM)}`,
    `fetch -o - "https://download.freebsd.org/releases/$(uname -m)/$(uname -p)/$(freebsd-version -u | sed 's/-p[0-9]*$//')/base.txz" | tar -xpf - -C ${JAIL_ROOT}`,
    `pw -R ${JAIL_ROOT} useradd ${user} -u ${uid} -d /sandbox/home`,
    "sysrc devfs_load_rulesets=YES kld_list+=nullfs && service devfs restart && kldload -n nullfs",
    `colibri jail-program ${user} > ${JAIL_PROGRAM} && chmod 555 ${JAIL_PROGRAM}`,
    ...elevator.permit(user, uid),
  ];
}
