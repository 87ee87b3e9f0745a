import { run } from "../../ground/host/run.ts";
import type { CommandParams } from "../../ground/protocol/node-commands.ts";
import { requirePermission } from "./permissions.ts";

const DEADLINE_MS = 10_000;
const URGENCY = { passive: "low", active: "normal", timeSensitive: "critical" };

/** The text is only ever an argument: never part of a script, an option or markup. */
export function notifyArgv(
  platform: string,
  { title, body, sound, priority }: CommandParams<"system.notify">,
): string[] {
  if (platform === "darwin") {
    const show = `display notification (item 2 of argv) with title (item 1 of argv)${sound ? " sound name (item 3 of argv)" : ""}`;
    return ["osascript", "-e", "on run argv", "-e", show, "-e", "end run", "--", title, body, sound ?? ""];
  }
  // `notify-send` reads backslashes in the body as escapes, and the desktop then reads it as markup.
  const literal = body
    .replaceAll("\\", "\\\\")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
  const hints = sound ? [`--hint=string:sound-name:${sound}`] : [];
  return [
    "notify-send",
    "--app-name=Colibri",
    `--urgency=${URGENCY[priority]}`,
    ...hints,
    "--",
    title || "Colibri",
    literal,
  ];
}

export async function systemNotify(params: CommandParams<"system.notify">): Promise<object> {
  await requirePermission("notifications");
  // In the C locale, `notify-send` refuses anything but ASCII.
  const env = { ...process.env, LC_ALL: "C.UTF-8" };
  const { exitCode, stderr } = await run(notifyArgv(process.platform, params), { env, timeoutMs: DEADLINE_MS });
  if (exitCode !== 0) throw new Error(`The notification was not shown. ${stderr.trim()}`);
  return {};
}
