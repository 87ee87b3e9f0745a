import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { resolvePaths } from "../../../../ground/config/paths.ts";
import { OPERATOR_SCOPES } from "../../../../ground/protocol/scopes.ts";
import { formatDuration } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { connect, gatewayOption } from "../../connect.ts";
import { dim, show, wantsJson } from "../../output.ts";

function browserProgram(): string | null {
  const { BROWSER, DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION } = process.env;
  if (BROWSER) return Bun.which(BROWSER);
  if (process.platform === "darwin") return SSH_CONNECTION ? null : Bun.which("open");
  return DISPLAY || WAYLAND_DISPLAY ? Bun.which("xdg-open") : null;
}

/** Every user of a machine can read a program's arguments, so the code goes to the browser in a private file. */
function openInBrowser(program: string, url: string): void {
  const { state } = resolvePaths();
  const file = join(state, "sign-in.html");
  mkdirSync(state, { recursive: true, mode: 0o700 });
  writeFileSync(file, `<meta http-equiv="refresh" content="0;url=${Bun.escapeHTML(url)}">`, { mode: 0o600 });
  Bun.spawn([program, file], { stdio: ["ignore", "ignore", "ignore"], detached: true }).unref();
}

export function web(command: Command): void {
  command
    .option("--no-open", "only print the link, as for another device")
    .option("--read-only", "the browser may look, and change nothing")
    .addHelpText("after", examples("web", "web --no-open --read-only"))
    .action(async ({ open, readOnly }: { open: boolean; readOnly?: boolean }) => {
      const client = await connect(command);
      const { listening } = (await client.call("status")).gateway;
      if (!listening) await client.call("gateway.open");
      const scopes = readOnly ? (["read"] as const) : OPERATOR_SCOPES;
      const { code, expiresAt, page } = await client.call("gateway.code", { scopes: [...scopes] });
      const url = new URL(`#code=${code}`, gatewayOption(command)?.replace(/^ws/, "http") ?? page).href;
      const browser = open && !wantsJson(command) && browserProgram();
      if (browser) openInBrowser(browser, url);
      const lines = [
        browser ? "Opening the dashboard. If no browser comes up, use this link:" : "Open this link in a browser:",
        `  ${url}`,
        dim(`It signs in one browser, within ${formatDuration(expiresAt - Date.now())}.`),
        ...(listening
          ? []
          : [
              dim(
                'The gateway now listens until the daemon stops, and again while a browser is signed in. To keep it: gateway.mode = "local"',
              ),
            ]),
      ];
      show(command, { url, expiresAt }, () => lines.join("\n"));
    });
}
