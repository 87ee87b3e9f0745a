/** 256 random bits, with a prefix by which a leaked one can be found. */
export function newSecret(): string {
  return `colibri_${Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url")}`;
}

/** What is stored in a secret's place. Nothing can be guessed from it, so it needs no salt or stretching. */
export const hashOf = (secret: string): string => Bun.SHA256.hash(secret, "hex");

/**
 * What a node and its gateway both show while it pairs. It stands for the node's token and for the certificate that
 * each end sees, so someone in between would make the two differ.
 */
export function pairingCode(tokenHash: string, fingerprint = ""): string {
  const digest = hashOf(tokenHash + fingerprint);
  return [0, 4, 8, 12].map((at) => digest.slice(at, at + 4)).join("-");
}
