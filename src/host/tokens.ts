/** 256 random bits, with a prefix by which a leaked one can be found. */
export function newSecret(): string {
  return `colibri_${Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url")}`;
}

/** What is stored in a secret's place. Nothing can be guessed from it, so it needs no salt or stretching. */
export const hashOf = (secret: string): string => Bun.SHA256.hash(secret, "hex");
