import { homedir } from "node:os";
import { join } from "node:path";
import { type Manager, type Step, userEnvironment, userKeysFile } from "./manager.ts";

const LABEL = "local.colibri";
/** launchd reads no file of variables, and keys do not belong in a property list. */
const WITH_KEYS = 'set -a; [ ! -f "$1" ] || . "$1"; exec "$0" daemon --background';

const string = (text: string): string => `<string>${Bun.escapeHTML(text)}</string>`;
const domain = (): string => `gui/${process.getuid?.()}`;
const unload = (): Step => ({ argv: ["launchctl", "bootout", `${domain()}/${LABEL}`], mayFail: true });

export const launchd: Manager = {
  system: false,
  file: () => join(homedir(), `Library/LaunchAgents/${LABEL}.plist`),
  mode: 0o644,
  // For some seconds after `bootout` has returned, `bootstrap` gives an input/output error.
  activate: (file) => [unload(), { argv: ["launchctl", "bootstrap", domain(), file], busyCode: 5 }],
  deactivate: () => [unload()],
  advice: () => `Provider keys go in ${userKeysFile()}.`,
  text: ({ program }) => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(LABEL)}
  <key>ProgramArguments</key>
  <array>
    ${["/bin/sh", "-c", WITH_KEYS, program, userKeysFile()].map(string).join("\n    ")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${userEnvironment()
      .map(([name, value]) => `<key>${name}</key>${string(value)}`)
      .join("\n    ")}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
  <!-- Any other type throttles the CPU and disk use of agents and checks. -->
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`,
};
