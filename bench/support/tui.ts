import { COLIBRI } from "../../test/support/colibri.ts";
import { onCleanup } from "../../test/support/scratch.ts";
import { timed } from "./measure.ts";

const END_OF_FRAME = "\x1b[?2026l";

/** Starts the terminal dashboard. `press` gives the time from keys until the end of the frame that has `shown`. */
export function startTui(env: Record<string, string>): {
  pid: number;
  press(keys: string, shown: string): Promise<number>;
} {
  let heard = (_text: string): void => {};
  const child = Bun.spawn([COLIBRI, "tui"], {
    env: { ...env, TERM: "xterm-256color" },
    terminal: { cols: 120, rows: 40, data: (_terminal, bytes) => heard(Buffer.from(bytes).toString()) },
  });
  onCleanup(() => child.kill());
  const painted = (keys: string, shown: string): Promise<void> =>
    new Promise((resolve) => {
      let output = "";
      heard = (text) => {
        output += text;
        if (output.includes(shown) && output.includes(END_OF_FRAME, output.indexOf(shown))) resolve();
      };
      child.terminal?.write(keys);
    });
  return { pid: child.pid, press: (keys, shown) => timed(() => painted(keys, shown)) };
}
