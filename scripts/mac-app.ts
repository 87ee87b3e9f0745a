import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { VERSION } from "../src/ground/host/self.ts";

/** Most Macs do not tell `Colibri` from `colibri`, so the launcher has a name of its own. */
const LAUNCHER = "run-node";

/** The Finder gives an app a bare PATH and no terminal. The links may need an administrator, and the node does not. */
const LAUNCHER_TEXT = `#!/bin/sh
program="$(cd "$(dirname "$0")" && pwd)/colibri"
log="$HOME/Library/Logs/colibri-node.log"
PATH="$PATH:/opt/homebrew/bin:/usr/local/bin"
mkdir -p "$(dirname "$log")"
exec >>"$log" 2>&1
"$program" install-cli || "$program" install-cli --dir "$HOME/.local/bin"
keys="$HOME/Library/Application Support/colibri/provider.env"
set -a
[ ! -f "$keys" ] || . "$keys"
exec "$program" node
`;

const INFO = {
  CFBundleIdentifier: "local.colibri.node",
  CFBundleName: "Colibri",
  CFBundleExecutable: LAUNCHER,
  CFBundlePackageType: "APPL",
  CFBundleShortVersionString: VERSION,
  CFBundleVersion: VERSION,
  LSUIElement: true,
  NSLocalNetworkUsageDescription: "Colibri connects to your gateway.",
  NSMicrophoneUsageDescription: "A program that you run on this node may record sound.",
  NSSpeechRecognitionUsageDescription: "A program that you run on this node may recognise speech.",
};

/** The hardened runtime would otherwise stop the JavaScript engine from compiling. */
const ENTITLEMENTS = {
  "com.apple.security.cs.allow-jit": true,
  "com.apple.security.cs.allow-unsigned-executable-memory": true,
  "com.apple.security.device.audio-input": true,
};

function propertyList(entries: Record<string, string | boolean>): string {
  const lines = Object.entries(entries).map(
    ([key, value]) => `  <key>${key}</key>${typeof value === "string" ? `<string>${value}</string>` : `<${value}/>`}`,
  );
  return `<?xml version="1.0" encoding="UTF-8"?>\n<plist version="1.0">\n<dict>\n${lines.join("\n")}\n</dict>\n</plist>\n`;
}

/** Makes Colibri.app in `directory`, around the standalone program. Opening it links the CLI and runs the node. */
export function makeApp(directory: string, program: string): string {
  const app = join(directory, "Colibri.app");
  mkdirSync(join(app, "Contents/MacOS"), { recursive: true });
  cpSync(program, join(app, "Contents/MacOS/colibri"));
  writeFileSync(join(app, "Contents/MacOS", LAUNCHER), LAUNCHER_TEXT, { mode: 0o755 });
  writeFileSync(join(app, "Contents/Info.plist"), propertyList(INFO));
  return app;
}

/** Signs from the inside out, as Apple requires, and checks the result. */
export async function signApp(app: string, identity: string): Promise<void> {
  const entitlements = join(dirname(app), "entitlements.plist");
  writeFileSync(entitlements, propertyList(ENTITLEMENTS));
  const flags = ["--force", "--timestamp", "--options=runtime", "--entitlements", entitlements, "--sign", identity];
  for (const path of [join(app, "Contents/MacOS/colibri"), app]) await Bun.$`codesign ${flags} ${path}`;
  await Bun.$`codesign --verify --strict --deep ${app}`;
}
