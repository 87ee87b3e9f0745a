import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const watchers = new WeakMap<Element, (near: boolean, height: number) => void>();
const nearness = new IntersectionObserver(
  (entries) => {
    for (const entry of entries) watchers.get(entry.target)?.(entry.isIntersecting, entry.boundingClientRect.height);
  },
  { rootMargin: "900px 0px" },
);

interface ChunkProps {
  /** Its height in pixels, until it has been drawn once. */
  guess: number;
  startsNear: boolean;
  /** It stays on the page however far off it is. */
  kept: boolean;
  draw(near: boolean): ComponentChildren;
}

/** What is far from the window is only an empty box of its height. */
export function Chunk({ guess, startsNear, kept, draw }: ChunkProps) {
  const box = useRef<HTMLDivElement>(null);
  const [{ near, height }, setState] = useState({ near: startsNear, height: 0 });
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return undefined;
    watchers.set(element, (near, height) => setState((was) => (was.near === near ? was : { near, height })));
    nearness.observe(element);
    return () => nearness.unobserve(element);
  }, []);
  const isDrawn = near || kept;
  return (
    <div ref={box} style={{ height: isDrawn ? "" : `${height || guess}px` }}>
      {isDrawn && draw(near)}
    </div>
  );
}
