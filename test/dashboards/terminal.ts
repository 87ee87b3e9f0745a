import { join } from "node:path";
import { COLIBRI } from "../support/colibri.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

export async function openTui(colibri, options) {
  const tui = await openTerminal(colibri, options);
  await tui.shows(/\[1 Agents\][\s\S]*(No agent|STATE)/);
  return tui;
}

/** Runs a command of Colibri's from a shell in a tmux server of its own. */
export async function openTerminal(colibri, options = {}) {
  const { width = 80, height = 24, env = {}, cwd = scratch(), exec = false, command = "tui" } = options;
  const socket = join(scratch(), "tmux");
  const tmux = (...args) => {
    const { success, stdout, stderr } = Bun.spawnSync(["tmux", "-u", "-f", "/dev/null", "-S", socket, ...args], {
      env: { ...colibri.env, LANG: "C.UTF-8", ...env },
    });
    if (!success) throw new Error(`tmux ${args.join(" ")}: ${stderr}`);
    return stdout.toString();
  };
  tmux(
    "new-session",
    "-d",
    "-x",
    String(width),
    "-y",
    String(height),
    "-c",
    cwd,
    "PS1='shell> ' bash --norc --noprofile",
  );
  onCleanup(() => tmux("kill-server"));
  const tui = {
    tmux,
    screen: (...options) => tmux("capture-pane", "-p", ...options),
    press: (...keys) => tmux("send-keys", ...keys),
    type: (text) => tmux("send-keys", "-l", text),
    ask: (format) => tmux("display-message", "-p", format).trim(),
    /** Waits for text or a pattern, and gives the screen. */
    shows: (wanted) => tui.comesTo((screen) => (wanted.test ? wanted.test(screen) : screen.includes(wanted)), wanted),
    lacks: (text) => tui.comesTo((screen) => !screen.includes(text), `the end of ${text}`),
    /** Presses Enter until a dialog has gone. Codex drops the keys that come just after it has drawn one. */
    confirms: (text) =>
      tui.comesTo((screen) => {
        if (screen.includes(text)) tui.press("Enter");
        return !screen.includes(text);
      }, `the end of ${text}`),
    comesTo: (test, what) =>
      until(
        () => {
          const screen = tui.screen();
          return test(screen) && screen;
        },
        what,
        20_000,
      ).catch((error) => {
        throw new Error(`${error.message} on:\n${tui.screen()}`);
      }),
  };
  await tui.shows("shell>");
  tui.press(`${exec ? "exec " : ""}${COLIBRI} ${command}`, "Enter");
  return tui;
}
