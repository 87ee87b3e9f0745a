import type { Taken } from "./methods/work.ts";
import type { Params } from "./methods.ts";

/** The params with which a landing takes just what its plan listed, and overrules no more than that said. */
export const asPlanned = (takes: Taken[]): Pick<Params<"landing.start">, "ids" | "shown" | "overrules"> => ({
  ids: takes.flatMap(({ id, includedBy }) => (includedBy ? [] : id)),
  shown: Object.fromEntries(takes.map(({ id, revision }) => [id, revision])),
  overrules: Object.fromEntries(takes.map(({ id, accepts }) => [id, accepts.map(({ reason }) => reason)])),
});
