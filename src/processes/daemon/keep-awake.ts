import { liveAttempts } from "../../subjects/tasks/attempt-row.ts";
import type { Lifecycle, Reacting } from "../../subjects/tasks/lifecycle.ts";
import type { Tasks } from "../../subjects/tasks/tasks.ts";

/** Each holds off sleep while `cat` runs, and `cat` ends when its input closes, even if the daemon is killed. */
const INHIBITORS: Partial<Record<NodeJS.Platform, string[]>> = {
  linux: ["systemd-inhibit", "--what=sleep", "--who=Colibri", "--why=Agents are at work", "cat"],
  darwin: ["caffeinate", "-i", "-s", "cat"],
};

/** Keeps the start of an attempt light, and bridges the gap between one and the next. */
const SETTLE_MS = 1000;

/** Holds the system's sleep inhibitor while any attempt runs. */
export function keepAwake({ clock, config, ledger, log }: Tasks): Reacting<"reported"> {
  let inhibitor: Bun.Subprocess<"pipe", "ignore", "pipe"> | undefined;
  let cancelUpdate: (() => void) | undefined;

  const release = (): void => {
    void inhibitor?.stdin.end();
    inhibitor = undefined;
  };
  const update = (): void => {
    cancelUpdate = undefined;
    const argv = INHIBITORS[process.platform];
    if (!config.current.keep_awake || liveAttempts(ledger).length === 0) release();
    else if (!inhibitor && argv && Bun.which(argv[0] ?? "")) {
      const child = Bun.spawn(argv, { stdio: ["pipe", "ignore", "pipe"] });
      inhibitor = child;
      void child.exited.then(
        async (code) => code === 0 || log.error("Sleep is not held off", await child.stderr.text()),
      );
    }
  };
  const updateSoon = (): void => {
    cancelUpdate ??= clock.after(SETTLE_MS, update);
  };

  const reported: Lifecycle["reported"] = (_tx, _attempt, { type }) => {
    if (type === "started" || type === "ended") updateSoon();
  };
  config.onChange(updateSoon);
  return {
    reported,
    handlers: {},
    start: update,
    stop() {
      cancelUpdate?.();
      release();
    },
  };
}
