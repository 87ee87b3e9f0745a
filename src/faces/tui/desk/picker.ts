import { bold, cyan } from "../../cli/output.ts";
import { moved } from "../pager.ts";
import type { AppShell, Hint, Screen } from "../screen.ts";

/** As many lines as fit, with the chosen one marked and kept near the middle. */
export function aroundChoice(lines: string[], chosen: number, height: number): string[] {
  const top = Math.max(0, Math.min(chosen - Math.floor(height / 2), lines.length - height));
  return lines.slice(top, top + height).map((line, offset) => (top + offset === chosen ? cyan("›") : " ") + line);
}

/** A list to go somewhere from. */
export class Picker implements Screen {
  private readonly shell: AppShell;
  private readonly title: string;
  private readonly lines: (width: number) => string[];
  private readonly pick: (index: number) => void;
  private place: number;
  private page = 1;

  constructor(shell: AppShell, title: string, lines: Picker["lines"], place: number, pick: Picker["pick"]) {
    this.shell = shell;
    this.title = title;
    this.lines = lines;
    this.place = Math.max(place, 0);
    this.pick = pick;
  }

  render(width: number, height: number): string[] {
    this.page = height - 1;
    return [` ${bold(this.title)}`, ...aroundChoice(this.lines(width - 2), this.place, this.page)];
  }

  press(key: string): boolean {
    if (key === "enter") {
      this.shell.back();
      this.pick(this.place);
      return true;
    }
    const to = moved(key, this.place, this.lines(0).length, this.page);
    this.place = to ?? this.place;
    return to !== undefined;
  }

  hints(): Hint[] {
    return [
      ["enter", "go there"],
      ["esc", "back"],
    ];
  }
}
