import type { Client } from "../../../ground/client/client.ts";
import { dialWebSocket, signIn } from "../../../ground/client/websocket.ts";

const TOKEN = "colibri-token";
const CODE = "#code=";

export const isSignInLink = (): boolean => location.hash.startsWith(CODE);

/** Signs in with the code in the address, or with the token that an earlier code was exchanged for. */
export async function openSession(): Promise<{ open(): Promise<Client>; scopes: string[] }> {
  const dial = dialWebSocket(`${location.origin.replace(/^http/, "ws")}${location.pathname}`);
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

export function signOut(): void {
  localStorage.removeItem(TOKEN);
  location.reload();
}
