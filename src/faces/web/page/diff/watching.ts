import { useLayoutEffect, useState } from "preact/hooks";
import { DeskNotes } from "../../../dashboard/desk-notes.ts";
import type { Watched } from "../../../dashboard/diff/reader.ts";

/** This browser's unsent comments and viewed marks. */
export const notes: DeskNotes = new DeskNotes(localStorage);

/** Gives a function that draws the component again before the next frame. */
export function useRepaint(): () => void {
  const [, setCount] = useState(0);
  const [repaint] = useState(() => (): void => setCount((count) => count + 1));
  return repaint;
}

export function useWatch(watched: Watched): void {
  const repaint = useRepaint();
  useLayoutEffect(() => {
    watched.watchers.add(repaint);
    return () => void watched.watchers.delete(repaint);
  }, [watched, repaint]);
}

/** Draws the component again when the notes change, here or in another tab. */
export function useNotes(): DeskNotes {
  const repaint = useRepaint();
  useLayoutEffect(() => {
    const stop = notes.listen(repaint);
    addEventListener("storage", repaint);
    return () => {
      stop();
      removeEventListener("storage", repaint);
    };
  }, [repaint]);
  return notes;
}

/** A choice that this browser remembers. */
export function usePreference(name: string, fallback: boolean): [value: boolean, set: (value: boolean) => void] {
  const repaint = useRepaint();
  const stored = localStorage.getItem(`colibri.${name}`);
  const set = (value: boolean): void => {
    localStorage.setItem(`colibri.${name}`, String(value));
    repaint();
  };
  return [stored === null ? fallback : stored === "true", set];
}

export const isNarrow = (): boolean => matchMedia("(max-width: 760px)").matches;
