/** Where a key takes a position among `length`, or undefined if it is not a key for moving. */
export function moved(key: string, from: number, length: number, page: number): number | undefined {
  const steps: Record<string, number> = {
    up: -1,
    k: -1,
    down: 1,
    j: 1,
    pageUp: -page,
    pageDown: page,
    space: page,
    home: -length,
    g: -length,
    end: length,
    G: length,
  };
  const step = steps[key];
  return step === undefined ? undefined : Math.max(0, Math.min(from + step, length - 1));
}

/** A window on more lines than fit. */
export class Pager {
  private top = 0;
  private lastTop = 0;
  private height = 1;
  private readonly followsEnd: boolean;

  /** With `followsEnd`, it stays at the end as lines come, unless it has been scrolled away from there. */
  constructor(followsEnd = false) {
    this.followsEnd = followsEnd;
  }

  /** How many lines are out of sight below. */
  get below(): number {
    return this.lastTop - this.top;
  }

  view<Line>(lines: Line[], height: number): Line[] {
    const following = this.followsEnd && this.below === 0;
    this.height = Math.max(height, 1);
    this.lastTop = Math.max(0, lines.length - this.height);
    this.top = following ? this.lastTop : Math.min(this.top, this.lastTop);
    return lines.slice(this.top, this.top + this.height);
  }

  press(key: string): boolean {
    const top = moved(key, this.top, this.lastTop + 1, Math.max(this.height - 1, 1));
    this.top = top ?? this.top;
    return top !== undefined;
  }
}
