import { PLACES_PER_THREAD } from "../rows.ts";

export const threadOf = (place: number): number => Math.floor(place / PLACES_PER_THREAD);

/** The places that match any of up to 32 lists, in rising order. Bit N of a mask says that list N has the place. */
export class Hits {
  places = new Float64Array();
  masks = new Int32Array();

  constructor(lists: number[][]) {
    const shortestFirst = [...lists.entries()].sort(([, a], [, b]) => a.length - b.length);
    for (const [bit, list] of shortestFirst) if (list.length > 0) this.merge(list, 1 << bit);
  }

  /** The masks of a place and of so many places before and after it, joined. */
  maskAround(place: number, before: number, after: number): number {
    let mask = 0;
    for (let at = firstFrom(this.places, place - before); (this.places[at] ?? Infinity) <= place + after; at++) {
      mask |= this.masks[at] as number;
    }
    return mask;
  }

  private merge(list: number[], flag: number): void {
    const places = new Float64Array(this.places.length + list.length);
    const masks = new Int32Array(places.length);
    let length = 0;
    for (let old = 0, added = 0; old < this.places.length || added < list.length; length++) {
      const oldPlace = old < this.places.length ? (this.places[old] as number) : Infinity;
      const addedPlace = added < list.length ? (list[added] as number) : Infinity;
      let mask = oldPlace <= addedPlace ? (this.masks[old++] as number) : 0;
      if (addedPlace <= oldPlace) {
        mask |= flag;
        added++;
      }
      places[length] = Math.min(oldPlace, addedPlace);
      masks[length] = mask;
    }
    this.places = places.subarray(0, length);
    this.masks = masks.subarray(0, length);
  }
}

function firstFrom(sorted: ArrayLike<number>, value: number): number {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as number) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
