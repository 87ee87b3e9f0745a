import type { DiffReader } from "../../../dashboard/diff/reader.ts";

let holding: AbortController | undefined;

/**
 * Scrolls to an element, and keeps it there until the reader does anything. The lines around it are drawn only once
 * they are near, and those that wrap take more room than was kept for them.
 */
function holdInView(element: HTMLElement, block: ScrollLogicalPosition): void {
  holding?.abort();
  const hold = new AbortController();
  holding = hold;
  let placed = { top: 0, height: 0 };
  const measure = (): typeof placed => ({
    top: element.getBoundingClientRect().top,
    height: document.body.scrollHeight,
  });
  const place = (): void => {
    element.scrollIntoView({ block });
    placed = measure();
  };
  const growth = new ResizeObserver(place);
  const stopIfScrolled = (): void => {
    const { top, height } = measure();
    if (height === placed.height && Math.abs(top - placed.top) > 1) hold.abort();
  };
  const options = { signal: hold.signal, capture: true, passive: true };
  hold.signal.addEventListener("abort", () => growth.disconnect());
  for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, () => hold.abort(), options);
  addEventListener("scroll", stopIfScrolled, options);
  place();
  growth.observe(document.body);
}

/** Brings the element under the cursor into view, if the cursor has just moved. */
export function seek(reader: DiffReader, element: HTMLElement | null | undefined): void {
  const block = reader.seeking;
  if (!element || !block) return;
  reader.seeking = undefined;
  // The rest of the page is drawn first.
  queueMicrotask(() => {
    holdInView(element, block);
    // The keys that scroll are then the page's, and not those of the list of files.
    if (block === "start") element.focus({ preventScroll: true });
  });
}
