import { SETTLING_MS } from "../../dashboard/action.ts";

/** Where each action's button is on the screen, by the action's identity. */
type Places = Map<string, { button: HTMLElement; box: DOMRect }>;

const overlap = (a: DOMRect, b: DOMRect): boolean =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

function placesNow(): Places {
  const places: Places = new Map();
  const reachable = document.querySelector("dialog[open]") ?? document;
  for (const button of reachable.querySelectorAll<HTMLElement>("[data-action]")) {
    // Measuring a row that the browser has skipped would make it lay that row out.
    if (!button.checkVisibility({ contentVisibilityAuto: true })) continue;
    const box = button.getBoundingClientRect();
    if (box.bottom > 0 && box.top < innerHeight) places.set(button.dataset.action ?? "", { button, box });
  }
  return places;
}

const wakings = new WeakMap<Element, ReturnType<typeof setTimeout>>();

/** Has a button take no click for a moment. */
export function rest(button: Element): void {
  button.ariaDisabled = "true";
  clearTimeout(wakings.get(button));
  wakings.set(
    button,
    setTimeout(() => button.removeAttribute("aria-disabled"), SETTLING_MS),
  );
}

/**
 * Rests each button that has just come to where another was. The second half of a double click, or a click that was
 * on its way when the list moved, then does nothing. The keyboard is left alone, since focus stays with its button.
 */
export function guardClicks(): void {
  let places = placesNow();
  let vacated: { identity: string; box: DOMRect; at: number }[] = [];
  const compare = (): void => {
    const [before, now] = [places, performance.now()];
    places = placesNow();
    const stays = (identity: string): boolean => {
      const [from, to] = [before.get(identity)?.box, places.get(identity)?.box];
      return !!from && !!to && Math.abs(from.x - to.x) < from.width / 4 && Math.abs(from.y - to.y) < from.height / 4;
    };
    vacated = vacated.filter(({ at }) => now - at < SETTLING_MS);
    for (const [identity, { box }] of before) if (!stays(identity)) vacated.push({ identity, box, at: now });
    for (const [identity, { button, box }] of places) {
      if (!stays(identity) && vacated.some((old) => old.identity !== identity && overlap(old.box, box))) rest(button);
    }
  };
  new MutationObserver(compare).observe(document.body, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ["data-action", "open"],
  });
  // A row that the browser skipped may be shown only a frame after it came.
  addEventListener("contentvisibilityautostatechange", compare, { capture: true });
  const remeasure = (): void => {
    places = placesNow();
  };
  for (const type of ["scroll", "resize"]) addEventListener(type, remeasure, { capture: true, passive: true });
  const block = (event: MouseEvent): void => {
    if (event.detail === 0 || !(event.target as Element).closest("[data-action][aria-disabled]")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", block, { capture: true });
}
