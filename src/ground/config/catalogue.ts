import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { z } from "zod";
import type { Config } from "./schema.ts";

const PerMillion = z.number().nonnegative();
const Rates = z.object({ input: PerMillion, output: PerMillion, cacheRead: PerMillion, cacheWrite: PerMillion });

/** One model at one provider, in pi's terms. A cache rate of 0 means that there is none. pi is given the other fields. */
const ModelListing = z.looseObject({
  type: z.literal("chat"),
  id: z.string(),
  provider: z.string(),
  baseUrl: z.url(),
  cost: Rates.extend({ tiers: z.array(Rates.extend({ inputTokensAbove: z.number() })).default([]) }),
});
export type ModelListing = z.infer<typeof ModelListing>;

const DATA = "node_modules/@earendil-works/pi-ai/dist/providers/data";

/** The catalogue's files in the installation that a program belongs to. */
function filesBeside(program: string): string[] {
  const found = isAbsolute(program) ? program : Bun.which(program);
  if (!found || !existsSync(found)) return [];
  for (let directory = realpathSync(found); directory !== dirname(directory); directory = dirname(directory)) {
    const data = join(directory, DATA);
    if (existsSync(data)) return readdirSync(data).map((name) => join(data, name));
  }
  return [];
}

function entriesIn(file: string): unknown[] {
  try {
    return Object.values<object>(JSON.parse(readFileSync(file, "utf8"))).flatMap(Object.values);
  } catch {
    // A later pi may keep other things there, and its models then get the cautious price.
    return [];
  }
}

const known = new WeakMap<Config, ModelListing[]>();

/** The models that Colibri was built with, then those of the installed pi, which may be newer. */
export function catalogueOf(config: Config): ModelListing[] {
  return known.getOrInsertComputed(config, () => {
    // It is large and seldom needed, and prices are needed inside transactions, where nothing can be awaited.
    const { BUNDLED_MODELS }: typeof import("./bundled-models.ts") = require("./bundled-models.ts");
    const commands = Object.values(config.agents).flatMap(({ harness, command = [] }) =>
      harness === "pi" ? command : [],
    );
    const installed = [...new Set([...commands, "pi"].flatMap(filesBeside))].flatMap(entriesIn);
    return [...BUNDLED_MODELS, ...installed].flatMap((entry) => ModelListing.safeParse(entry).data ?? []);
  });
}

/** A model's entry: its provider's own if the address is known, or else its maker's, as behind a company's gateway. */
export function listingOf(config: Config, model: string | undefined, baseUrl: string): ModelListing | undefined {
  const named = catalogueOf(config).filter(({ id }) => id === model);
  return named.findLast((listing) => new URL(listing.baseUrl).host === new URL(baseUrl).host) ?? named[0];
}
