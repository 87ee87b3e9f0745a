import { randomId } from "../../../src/ground/host/ids.ts";

export const DAY_MS = 86_400_000;

/** The sample again, earlier and under other ids. */
export interface Copy {
  index: number;
  ageMs: number;
  /** What it has in place of each of the sample's ids. */
  ids: string[];
}

/** `count` copies, oldest first. The last is the sample itself. */
export function planCopies(ids: string[], count: number, apartMs: number): Copy[] {
  const taken = new Set(ids);
  const fresh = (like: string): string => {
    const id = randomId(like.length);
    return taken.size < taken.add(id).size ? id : fresh(like);
  };
  return Array.from({ length: count }, (_, index) => ({
    index,
    ageMs: Math.round((count - 1 - index) * apartMs),
    ids: index === count - 1 ? ids : ids.map(fresh),
  }));
}

/** Gives what a text of the sample's is in each copy. */
export function renaming(ids: string[], text: string): (copy: Copy) => string {
  const parts = text.split(new RegExp(`(${ids.join("|")})`));
  const places = parts.map((part) => ids.indexOf(part));
  return (copy) => parts.reduce((whole, part, at) => whole + (copy.ids[places[at]] ?? part), "");
}
