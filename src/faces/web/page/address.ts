import { useLayoutEffect, useState } from "preact/hooks";

/** How long a page that is gone back to may take to grow to its old length. */
const RESTORING_MS = 3000;
const SAVE_AFTER_MS = 150;
const SCROLLS = "colibri-scrolls";
const MOST_SCROLLS = 100;

/** What follows `#/`, as in `task/k3f9/diff?file=a.ts`. */
interface Address {
  parts: string[];
  params: URLSearchParams;
}

const followers = new Set<() => void>();

function readAddress(): Address {
  const [path = "", ...query] = location.hash.slice(2).split("?");
  return { parts: path.split("/"), params: new URLSearchParams(query.join("?")) };
}

export function useAddress(): Address {
  const [, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const follow = (): void => setHash(location.hash);
    followers.add(follow);
    addEventListener("hashchange", follow);
    return () => {
      followers.delete(follow);
      removeEventListener("hashchange", follow);
    };
  }, []);
  return readAddress();
}

/** Changes the address in place, so that Back still leaves the page. An undefined value takes its name out. */
export function setParams(changes: Record<string, string | undefined>): void {
  const { parts, params } = readAddress();
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) params.delete(name);
    else params.set(name, value);
  }
  history.replaceState(history.state, "", `#/${parts.join("/")}${params.size > 0 ? `?${params}` : ""}`);
  for (const follow of followers) follow();
}

/** Like `useState`, but kept in the address, so that it outlasts Back and a reload and can be sent as a link. */
export function useParam(name: string, fallback = ""): [value: string, set: (value: string) => void] {
  const value = useAddress().params.get(name) ?? fallback;
  return [value, (next) => setParams({ [name]: next === fallback ? undefined : next })];
}

/** How far each entry of this tab's history was scrolled. */
const scrolls = new Map<number, number>(JSON.parse(sessionStorage.getItem(SCROLLS) ?? "[]"));

/** A view loads after it is shown, so the place is sought as the page grows. Gives the function that gives up. */
function scrollBackTo(top: number): () => void {
  const stopping = new AbortController();
  const stop = (): void => {
    stopping.abort();
    growth.disconnect();
    clearTimeout(deadline);
  };
  const growth = new ResizeObserver(() => scrollTo(0, top));
  const deadline = setTimeout(stop, RESTORING_MS);
  growth.observe(document.body);
  for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, stop, { signal: stopping.signal });
  return stop;
}

/** Starts a new page at its top, and one that is gone back to where it was left. `page` names what is on show. */
export function useScrollMemory(page: string): void {
  history.scrollRestoration = "manual";
  if (history.state?.entry === undefined) history.replaceState({ entry: Math.random() }, "");
  const entry: number = history.state.entry;
  useLayoutEffect(() => scrollTo(0, 0), [page]);
  useLayoutEffect(() => {
    const top = scrolls.get(entry);
    const stopSeeking = top ? scrollBackTo(top) : undefined;
    let saving: ReturnType<typeof setTimeout> | undefined;
    const note = (): void => {
      if (history.state?.entry !== entry) return;
      scrolls.set(entry, scrollY);
      clearTimeout(saving);
      const save = (): void => sessionStorage.setItem(SCROLLS, JSON.stringify([...scrolls].slice(-MOST_SCROLLS)));
      saving = setTimeout(save, SAVE_AFTER_MS);
    };
    addEventListener("scroll", note);
    return () => {
      stopSeeking?.();
      removeEventListener("scroll", note);
    };
  }, [entry]);
}
