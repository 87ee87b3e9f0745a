import { Refusal } from "../servers.ts";

/** How servers refuse an input that is too long for their model. The 500 is llama.cpp's. */
export const MAY_BE_TOO_LONG = [400, 413, 422, 500];
/** Within the 8192 tokens of the usual models, even at two tokens a character. */
export const LONGEST_INPUT = 4000;
/** Every model takes this many characters. */
const SHORTEST = 125;

/**
 * Calls `send` with a length to cut its text to, and with half of that for as long as the server refuses. Many local
 * models take only 512 tokens, and no API says so beforehand.
 */
export async function shortening<Value>(
  length: number,
  send: (length: number) => Promise<Value>,
  statuses = MAY_BE_TOO_LONG,
): Promise<Value> {
  try {
    return await send(length);
  } catch (error) {
    if (length <= SHORTEST || !(error instanceof Refusal && statuses.includes(error.status))) throw error;
    return shortening(Math.ceil(length / 2), send, statuses);
  }
}
