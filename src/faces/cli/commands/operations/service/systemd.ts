import { homedir } from "node:os";
import { join } from "node:path";
import { type Manager, userEnvironment, userKeysFile } from "./manager.ts";

const KEYS = "/etc/colibri/provider.env";
const HOME = "/var/lib/colibri";

const literal = (text: string): string => text.replaceAll("%", "%%");
const quoted = (text: string): string => literal(JSON.stringify(text));

function unit(program: string, settings: string[], target: string): string {
  return `[Unit]
Description=Colibri, a control plane for AI coding agents
After=network.target

[Service]
Type=exec
ExecStart=${quoted(program)} daemon
ExecReload=/bin/kill -HUP $MAINPID
Restart=on-failure
RestartSec=2
# Agents outlive the daemon, and one that runs out of memory ends nothing else.
KillMode=process
OOMPolicy=continue
${settings.join("\n")}

[Install]
WantedBy=${target}
`;
}

function steps(...scope: string[]): Pick<Manager, "activate" | "deactivate"> {
  const systemctl = (...args: string[]) => ({ argv: ["systemctl", ...scope, ...args] });
  return {
    activate: () => [systemctl("daemon-reload"), systemctl("enable", "colibri"), systemctl("restart", "colibri")],
    deactivate: () => [systemctl("disable", "--now", "colibri")],
  };
}

export const systemd: Manager = {
  system: true,
  file: () => "/etc/systemd/system/colibri.service",
  mode: 0o644,
  ...steps(),
  text: ({ program, user }) =>
    unit(
      program,
      [
        `User=${user}`,
        `Environment=COLIBRI_HOME=${HOME} COLIBRI_DAEMON_SOCKET=/run/colibri/colibri.sock`,
        `EnvironmentFile=-${KEYS}`,
        "StateDirectory=colibri",
        "StateDirectoryMode=0700",
        "RuntimeDirectory=colibri",
        "RuntimeDirectoryMode=0755",
        "RuntimeDirectoryPreserve=yes",
        "# Sandboxes inherit these, so namespaces, mounts and /proc are left alone.",
        "NoNewPrivileges=yes",
        "ProtectSystem=full",
        "LockPersonality=yes",
        "RestrictRealtime=yes",
        "RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK",
      ],
      "multi-user.target",
    ),
  advice: () => `Its config is ${HOME}/config.toml, and provider keys go in ${KEYS}.`,
};

export const systemdUser: Manager = {
  system: false,
  file: () => join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "systemd/user/colibri.service"),
  mode: 0o644,
  ...steps("--user"),
  text: ({ program }) =>
    unit(
      program,
      [
        ...userEnvironment().map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
        `EnvironmentFile=-${literal(userKeysFile())}`,
      ],
      "default.target",
    ),
  advice: () => `Provider keys go in ${userKeysFile()}. To keep it running after you log out: loginctl enable-linger`,
};
