import { bold, cyan } from "../cli/output.ts";
import { Pager } from "./pager.ts";
import type { Hint, Screen } from "./screen.ts";
import { fit } from "./text.ts";

const MOVING = `Moving
↑ ↓ j k|select or scroll
pgup pgdn|by a page
g G|to the start or the end
1-7, tab|another list, or the review desk
enter|open
tab|transcript, diff, details
← →|another period of cost
o|open the task that it waits for
esc|back

Finding
n N|next or previous that needs you
a|only those that need you
/|search
q, ctrl+z|quit, suspend`;

const ACTING = `Acting
y|approve, once
Y R|allow for the task, the repo
d|deny
r|reply, or ask for changes
s|stop; remove a schedule
t|retry; run a schedule now
l|land
b|raise the budget that blocks
x D|dismiss a failure, or all
p|resume; pause a schedule
A e|add or change a schedule
c C|new task, new plan`;

const COLUMN_WIDTH = 44;

function linesOf(text: string, keyWidth: number): string[] {
  return text.split("\n").map((line) => {
    const [keys = "", meaning] = line.split("|");
    return meaning === undefined ? ` ${bold(line)}` : ` ${cyan(keys.padEnd(keyWidth))}${meaning}`;
  });
}

export function helpScreen([moving, acting]: [string, string] = [MOVING, ACTING]): Screen {
  const pager = new Pager();
  const [left, right] = [linesOf(moving, 11), linesOf(acting, 5)];
  const beside = left.map((line, index) => fit(line, COLUMN_WIDTH) + (right[index] ?? ""));
  return {
    render: (width, height) => pager.view(["", ...(width < 80 ? [...left, "", ...right] : beside)], height),
    press: (key) => pager.press(key),
    hints: (): Hint[] => [["esc", "back"]],
  };
}
