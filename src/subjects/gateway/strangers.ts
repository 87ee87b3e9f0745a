import type { Visitor } from "./visitor.ts";

/**
 * Bun's server has one frame limit for all, and shows nothing of a frame until it is whole. Each connection that has
 * yet to sign in can thus hold a frame of the full size, and only their number can be bounded.
 */
const MOST_STRANGERS = 32;

/**
 * Makes room for one more connection that has yet to sign in. The one that goes has been silent longest at the address
 * with the most such, so that idle connections keep no one out, and a flood from one address puts out only its own.
 */
export function makeRoom(visitors: Iterable<Visitor>): void {
  const strangers = [...visitors].filter((visitor) => !visitor.isAdmitted);
  if (strangers.length < MOST_STRANGERS) return;
  const silent = strangers.filter((visitor) => !visitor.greeted);
  const [crowd] = [...Map.groupBy(silent, ({ address }) => address).values()].sort((a, b) => b.length - a.length);
  crowd?.[0]?.drop();
}
