/** Lower case, without the letters that pass for digits. */
const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

const pool = Buffer.alloc(1024);
let used = pool.length;

/** A random id that is easy to read and type, with five bits a character. */
export function randomId(length: number): string {
  if (used + length > pool.length) {
    crypto.getRandomValues(pool);
    for (let at = 0; at < pool.length; at++) pool[at] = ALPHABET.charCodeAt((pool[at] ?? 0) % ALPHABET.length);
    used = 0;
  }
  used += length;
  return pool.toString("latin1", used - length, used);
}
