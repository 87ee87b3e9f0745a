/** Ollama's advice for coding agents. */
export const ROOMY_WINDOW = 64_000;
export const MORE_FROM_OLLAMA: string = `Start Ollama with OLLAMA_CONTEXT_LENGTH=${ROOMY_WINDOW}, or more.`;

export type Asking = Pick<RequestInit, "headers" | "signal">;

interface Loaded {
  name?: string;
  context_length?: number;
}

/** Ollama's own API, which stands beside the `/v1` of a provider's `base_url`. */
export function askOllama(baseUrl: string, route: string, asking: Asking, body?: object): Promise<Response> {
  const { origin, pathname } = new URL(baseUrl);
  const url = `${origin}${pathname.replace(/(\/v1)?\/*$/, "")}/api/${route}`;
  const init = { ...asking, redirect: "manual", timeout: false } as const;
  return fetch(url, body ? { ...init, method: "POST", body: JSON.stringify(body) } : init);
}

/** Undefined if the server is not Ollama. */
async function loadedAt(baseUrl: string, asking: Asking): Promise<Loaded[] | undefined> {
  const answer = await (await askOllama(baseUrl, "ps", asking)).json().catch(() => undefined);
  const { models } = (answer ?? {}) as { models?: unknown };
  return Array.isArray(models) ? models : undefined;
}

/**
 * The tokens that Ollama takes in for a model, which it tells only of one that is loaded. Undefined if the server is
 * another, or does not run this model itself.
 */
export async function ollamaWindow(baseUrl: string, model: string, asking: Asking): Promise<number | undefined> {
  const names = [model, `${model}:latest`].map((name) => name.toLowerCase());
  const windowIn = (loaded?: Loaded[]): number | undefined =>
    loaded?.find(({ name = "" }) => names.includes(name.toLowerCase()))?.context_length;
  let loaded = await loadedAt(baseUrl, asking);
  // A request with no prompt loads the model. With OLLAMA_KEEP_ALIVE=0 it is gone again unless it is asked to stay.
  for (const keep_alive of [undefined, "10s"]) {
    if (!loaded || windowIn(loaded)) break;
    if (!(await askOllama(baseUrl, "generate", asking, { model, keep_alive })).ok) break;
    loaded = await loadedAt(baseUrl, asking);
  }
  return windowIn(loaded);
}
