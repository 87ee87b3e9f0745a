import { existsSync, realpathSync } from "node:fs";
import { type Places, type SandboxPlan, WRITABLE_PLACES } from "./sandbox.ts";

/** A host path that a sandbox shows. */
export interface Shown {
  /** With its links followed. */
  real: string;
  /** Where it appears inside. */
  at: string;
  writable: boolean;
}

export const realPaths = (paths: string[]): string[] => paths.filter(existsSync).map((path) => realpathSync(path));

/** All that a plan shows, leaving out what does not exist. */
export function shownBy(plan: SandboxPlan, inside: Places): Shown[] {
  const { host, readOnly, writable, standIns = {} } = plan;
  const show = (path: string | undefined, at: string | undefined, writable: boolean): Shown[] =>
    path && at ? realPaths([path]).map((real) => ({ real, at, writable })) : [];
  return [
    ...(Object.keys(host) as (keyof Places)[]).flatMap((name) =>
      show(host[name], inside[name], WRITABLE_PLACES.includes(name)),
    ),
    ...readOnly.flatMap((path) => show(path, path, false)),
    ...writable.flatMap((path) => show(path, path, true)),
    ...Object.entries(standIns).flatMap(([at, path]) => show(path, at, true)),
  ];
}
