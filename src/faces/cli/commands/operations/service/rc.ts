import { singleQuoted } from "../../../../../ground/host/shell-quoting.ts";
import { type Manager, SYSTEM_PATH } from "./manager.ts";

const KEYS = "/usr/local/etc/colibri/provider.env";
const HOME = "/var/db/colibri";

/** For a word that the shell reads twice: once here, and once when rc.subr evaluates the command. */
const quotedTwice = (text: string): string => singleQuoted(text).replace(/[\\"$`]/g, "\\$&");

export const rc: Manager = {
  system: true,
  file: () => "/usr/local/etc/rc.d/colibri",
  mode: 0o555,
  activate: () => [
    { argv: ["sysrc", "colibri_enable=YES"] },
    { argv: ["service", "colibri", "onestop"], mayFail: true },
    { argv: ["service", "colibri", "start"] },
  ],
  deactivate: () => [
    { argv: ["service", "colibri", "onestop"], mayFail: true },
    { argv: ["sysrc", "-x", "colibri_enable"], mayFail: true },
  ],
  advice: () => `Its config is ${HOME}/config.toml, and provider keys go in ${KEYS}.`,
  text: ({ program, user }) => `#!/bin/sh

# PROVIDE: colibri
# REQUIRE: LOGIN
# KEYWORD: shutdown
#
# Settings for rc.conf:
#   colibri_enable  YES starts it at boot
#   colibri_runas   its account
#   colibri_home    the directory of its config.toml and state

# rc.subr is not there to follow elsewhere, and it is what reads these variables.
# shellcheck disable=SC1091,SC2034

. /etc/rc.subr

name=colibri
rcvar=colibri_enable
load_rc_config "$name"

: "\${colibri_enable:=NO}"
: "\${colibri_runas:=${user}}"
: "\${colibri_home:=${HOME}}"

# The pid is that of daemon(8), which passes a stop on to Colibri alone. Agents carry on.
pidfile=/var/run/colibri.pid
command=/usr/sbin/daemon
command_args="-c -f -S -T colibri -R 5 -P \${pidfile} -u \${colibri_runas} ${quotedTwice(program)} daemon"
start_precmd=colibri_prepare

colibri_prepare() {
	install -d -o "$colibri_runas" -m 0700 "$colibri_home" || return
	install -d -o "$colibri_runas" -m 0755 /var/run/colibri || return
	export PATH=${SYSTEM_PATH}
	export COLIBRI_HOME="$colibri_home" COLIBRI_DAEMON_SOCKET=/var/run/colibri/colibri.sock
	if [ -f ${KEYS} ]; then
		set -a
		. ${KEYS}
		set +a
	fi
}

run_rc_command "$1"
`,
};
