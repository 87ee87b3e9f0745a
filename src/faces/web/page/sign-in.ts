import type { Client } from "../../../ground/client/client.ts";
import { dialWebSocket, signIn } from "../../../ground/client/websocket.ts";
import { hasCode } from "../../../ground/protocol/errors.ts";

/** A browser keeps a read-only sign-in beside a full one, so that a read-only link leaves its other tabs alone. */
const FULL = "colibri-token";
const READ_ONLY = "colibri-read-only-token";
const TOKENS = [FULL, READ_ONLY];
/** Which of the two this tab signed in with. */
const CHOSEN = "colibri-sign-in";
/** Ends the name under which a token is held from its sign-out until the daemon has heard of that. */
const LEAVING = "-to-revoke";
const CODE = "#code=";

const dial = dialWebSocket(`${location.origin.replace(/^http/, "ws")}${location.pathname}`);

export const isSignInLink = (): boolean => location.hash.startsWith(CODE);

async function finishSigningOut(name: string): Promise<void> {
  const token = localStorage.getItem(name + LEAVING);
  if (!token) return;
  try {
    await (await signIn(dial, { token })).client.call("token.surrender");
  } catch (error) {
    if (!hasCode(error, "UNAUTHENTICATED")) return;
  }
  localStorage.removeItem(name + LEAVING);
}

/** Signs in with the code in the address, or with the token that an earlier code was exchanged for. */
export async function openSession(): Promise<{ open(): Promise<Client>; scopes: string[] }> {
  await Promise.all(TOKENS.map(finishSigningOut));
  const code = isSignInLink() ? location.hash.slice(CODE.length) : undefined;
  if (code !== undefined) history.replaceState(null, "", "#/");
  const kept = [sessionStorage.getItem(CHOSEN), ...TOKENS].map((name) => name && localStorage.getItem(name));
  const stored = kept.find(Boolean) ?? "";
  if (!code && !stored) throw new Error("A link works once, and signs a browser in for 12 hours.");

  const { client, welcome } = await signIn(dial, code ? { code } : { token: stored }).catch((error) => {
    // A spent link does not sign out a browser that has used it.
    if (!code || !stored) throw error;
    return signIn(dial, { token: stored });
  });
  const token = welcome.token ?? stored;
  const name = welcome.scopes.includes("write") ? FULL : READ_ONLY;
  localStorage.setItem(name, token);
  sessionStorage.setItem(CHOSEN, name);
  const first = [client];
  return { open: async () => first.pop() ?? (await signIn(dial, { token })).client, scopes: welcome.scopes };
}

/** Whether another tab has signed this browser out. */
export const isSignOut = ({ key, newValue }: StorageEvent): boolean => TOKENS.includes(key ?? "") && newValue === null;

/** Revokes this browser's tokens: now, or if the daemon is away, when this page next loads. */
export async function signOut(): Promise<void> {
  for (const name of TOKENS) {
    const token = localStorage.getItem(name);
    if (token) localStorage.setItem(name + LEAVING, token);
    localStorage.removeItem(name);
  }
  await Promise.all(TOKENS.map(finishSigningOut));
  location.reload();
}
