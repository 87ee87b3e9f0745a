/** A part of a file that belongs to the check, where the rest is code. */
export interface Region {
  /** The same in each version of the file. */
  key: string;
  start: number;
  end: number;
  /** The text that opens the block which holds it. Without one it may stand at the end of the file. */
  within?: string;
  /** It is exchanged only for a region that is not idle, as a comment without examples is for one with them. */
  idle?: boolean;
  /** What must follow it where the other version has no place for it. `null` means that it is left out then. */
  orphanEnding?: string | null;
}

/** Gives the first text with the second's tests and check settings in place of its own. */
export type Mixer = (code: string, checks: string) => string;

/** The regions that a pattern matches, each keyed by its first group. */
export function regionsMatching(text: string, pattern: RegExp): Region[] {
  return [...text.matchAll(pattern)].map(({ 0: found, 1: key = found, index }) => ({
    key,
    start: index,
    end: index + found.length,
  }));
}

function byKey(regions: Region[]): Map<string, Region> {
  const groups = Map.groupBy(regions, ({ key }) => key);
  return new Map([...groups].flatMap(([key, group]) => group.map((region, index) => [`${key} ${index}`, region])));
}

export function mixerOf(regionsIn: (text: string) => Region[]): Mixer {
  return (code, checks) => {
    const [ours, theirs] = [byKey(regionsIn(code)), byKey(regionsIn(checks))];
    const textOf = (region?: Region): string => (region ? checks.slice(region.start, region.end) : "");
    const edits: { start: number; end: number; text: string }[] = [];
    for (const [key, region] of ours) {
      const other = theirs.get(key);
      if (!region.idle || (other && !other.idle)) edits.push({ ...region, text: textOf(other) });
    }
    for (const [key, region] of theirs) {
      if (ours.has(key) || region.idle || region.orphanEnding === null) continue;
      const opening = region.within === undefined ? code.length : code.indexOf(region.within);
      if (opening < 0) continue;
      const at = opening + (region.within?.length ?? 0);
      edits.push({ start: at, end: at, text: `\n${textOf(region)}${region.orphanEnding ?? ""}\n` });
    }
    let [mixed, at] = ["", 0];
    for (const { start, end, text } of edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
      if (start < at) continue;
      mixed += code.slice(at, start) + text;
      at = end;
    }
    return mixed + code.slice(at);
  };
}
