import { clipEnd } from "../../ground/protocol/clip.ts";

/** A note is left out before it is cut shorter than this. */
const SHORTEST_EXCERPT = 300;

/** Keeps the first records that fit in so many characters. The longest are cut, so that none crowds out the rest. */
export function fit<Note extends { text: string }>(notes: Note[], budget: number): (Note & { clipped?: boolean })[] {
  let needed = 0;
  const kept = notes.filter(({ text }, index) => {
    needed += Math.min(text.length, SHORTEST_EXCERPT);
    return index === 0 || needed <= budget;
  });
  let left = budget;
  let longest = budget;
  for (const [index, length] of kept
    .map(({ text }) => text.length)
    .sort((a, b) => a - b)
    .entries()) {
    longest = Math.floor(left / (kept.length - index));
    if (length > longest) break;
    left -= length;
  }
  return kept.map((note) =>
    note.text.length > longest ? { ...note, text: clipEnd(note.text, longest), clipped: true } : note,
  );
}
