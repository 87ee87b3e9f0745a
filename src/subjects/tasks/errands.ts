import type { TaskRow } from "./row.ts";

const ERRAND_KEY = /^colibri:(doctor|landing):/;

/** A task that Colibri submits for itself, as the doctor's trial, or a landing's check in format 10. Its outcome is told there. */
export const isErrand = ({ key }: Pick<TaskRow, "key">): boolean => key !== null && ERRAND_KEY.test(key);
