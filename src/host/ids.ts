/** Lower case, without the letters that pass for digits. */
const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

const pool = new Uint8Array(1024);
let used = pool.length;

/** A random id that is easy to read and type, with five bits a character. */
export function randomId(length: number): string {
  if (used + length > pool.length) {
    crypto.getRandomValues(pool);
    used = 0;
  }
  let id = "";
  for (const byte of pool.subarray(used, used + length)) id += ALPHABET[byte % ALPHABET.length];
  used += length;
  return id;
}
