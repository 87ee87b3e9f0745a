import { tellingTerms } from "../memory/text/terms.ts";
import type { Entry } from "./catalog.ts";
import type { SkillFile } from "./skill-file.ts";

const NAME_WEIGHT = 8;
const DESCRIPTION_WEIGHT = 4;
/** A body of this many terms counts at face value, and a longer one for less. */
const USUAL_BODY = 200;
/** BM25's k1: the weight at which a term has half of its full effect. */
const SATURATION = 2;

const weighed = new WeakMap<SkillFile, Map<string, number>>();

function weightsOf({ skill, file }: Entry): Map<string, number> {
  const known = weighed.get(file);
  if (known) return known;
  const weights = new Map<string, number>();
  const add = (terms: string[], weight: number): void => {
    for (const term of terms) weights.set(term, (weights.get(term) ?? 0) + weight);
  };
  const body = tellingTerms(file.body);
  add(tellingTerms(skill.name), NAME_WEIGHT);
  add(tellingTerms(file.description), DESCRIPTION_WEIGHT);
  add(body, Math.min(1, USUAL_BODY / body.length));
  weighed.set(file, weights);
  return weights;
}

/** The skills that share a term with the query, best first, by BM25 over name, description and body. */
export function rank(entries: Entry[], query: string): Entry[] {
  const scored = entries.map((entry) => ({ entry, weights: weightsOf(entry), score: 0 }));
  for (const term of new Set(tellingTerms(query))) {
    const holders = scored.filter(({ weights }) => weights.has(term));
    const rarity = Math.log(1 + (scored.length - holders.length + 0.5) / (holders.length + 0.5));
    for (const holder of holders) {
      const weight = holder.weights.get(term) ?? 0;
      holder.score += (rarity * weight) / (weight + SATURATION);
    }
  }
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ entry }) => entry);
}
