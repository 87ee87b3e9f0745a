import type { Client } from "../../../ground/client/client.ts";
import { dialWebSocket, signIn } from "../../../ground/client/websocket.ts";
import { hasCode } from "../../../ground/protocol/errors.ts";

const TOKEN = "colibri-token";
/** Holds the token of a sign-out that the daemon has yet to hear of. */
const LEAVING = "colibri-token-to-revoke";
const CODE = "#code=";

const dial = dialWebSocket(`${location.origin.replace(/^http/, "ws")}${location.pathname}`);

export const isSignInLink = (): boolean => location.hash.startsWith(CODE);

async function finishSigningOut(): Promise<void> {
  const token = localStorage.getItem(LEAVING);
  if (!token) return;
  try {
    await (await signIn(dial, { token })).client.call("token.surrender");
  } catch (error) {
    if (!hasCode(error, "UNAUTHENTICATED")) return;
  }
  localStorage.removeItem(LEAVING);
}

/** Signs in with the code in the address, or with the token that an earlier code was exchanged for. */
export async function openSession(): Promise<{ open(): Promise<Client>; scopes: string[] }> {
  await finishSigningOut();
  const code = isSignInLink() ? location.hash.slice(CODE.length) : undefined;
  if (code !== undefined) history.replaceState(null, "", "#/");
  const stored = localStorage.getItem(TOKEN) ?? "";
  if (!code && !stored) throw new Error("A link works once, and signs a browser in for 12 hours.");

  const { client, welcome } = await signIn(dial, code ? { code } : { token: stored }).catch((error) => {
    // A spent link does not sign out a browser that has used it.
    if (!code || !stored) throw error;
    return signIn(dial, { token: stored });
  });
  const token = welcome.token ?? stored;
  localStorage.setItem(TOKEN, token);
  const first = [client];
  return { open: async () => first.pop() ?? (await signIn(dial, { token })).client, scopes: welcome.scopes };
}

/** Whether another tab has signed this browser out. */
export const isSignOut = ({ key, newValue }: StorageEvent): boolean => key === TOKEN && newValue === null;

/** Revokes the token: now, or if the daemon is away, when this page next loads. */
export async function signOut(): Promise<void> {
  localStorage.setItem(LEAVING, localStorage.getItem(TOKEN) ?? "");
  localStorage.removeItem(TOKEN);
  await finishSigningOut();
  location.reload();
}
