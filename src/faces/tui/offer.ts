import { identityOf, type Offered, runsAtOnce, SETTLING_MS } from "../dashboard/action.ts";

/** Longer than the wait before a held key first repeats, which under X11 is 660 ms. */
const HELD_WITHIN_MS = 700;

const approvalOf = ({ form }: Offered): string | undefined => form?.approval?.id;

/** Keeps a key that was meant for one row from acting on another, which has only just taken its place. */
export class Offer {
  private shown: Offered[] = [];
  private displaced?: { answers: Offered[]; until: number };
  private answered?: string;
  private lastKey = { key: "", at: 0 };
  /** What each key stood for when it was last drawn, and until when it must not be taken for anything else. */
  private readonly meanings = new Map<string, { identity: string; until: number }>();

  /** Takes note of the actions that a drawing offers. */
  drawn(actions: Offered[], now: number): void {
    const answers = actions.filter((action) => approvalOf(action) && approvalOf(action) !== this.answered);
    const [before, after] = [this.shown, answers].map(([first]) => first && approvalOf(first));
    if (before && before !== after) this.displaced = { answers: this.shown, until: now + SETTLING_MS };
    this.shown = answers;
    for (const action of actions) {
      const [identity, meant] = [identityOf(action), this.meanings.get(action.key)];
      if (meant?.identity !== identity)
        this.meanings.set(action.key, { identity, until: meant ? now + SETTLING_MS : 0 });
    }
    for (const key of this.meanings.keys())
      if (!actions.some((action) => action.key === key)) this.meanings.delete(key);
  }

  /** Call it for every key. It gives the answers that the operator had in view when they chose that key. */
  pressed(now: number): Offered[] {
    const answers = this.displaced && now < this.displaced.until ? this.displaced.answers : this.shown;
    this.shown = [];
    this.displaced = undefined;
    return answers;
  }

  /** Call it for every key. A terminal does not say that one is held down, so one that follows itself closely counts as that. */
  isHeld(key: string, now: number): boolean {
    const { lastKey } = this;
    this.lastKey = { key, at: now };
    return key === lastKey.key && now - lastKey.at < HELD_WITHIN_MS;
  }

  /** Call it for a key that is no action's. Whatever it brings under the selection, the operator chose. */
  steered(): void {
    this.meanings.clear();
  }

  /** Whether an action that runs with no form has only just come under its key, in place of another. */
  isTooSoon(action: Offered, now: number): boolean {
    const meant = this.meanings.get(action.key);
    if (!runsAtOnce(action) || !meant) return false;
    return meant.identity !== identityOf(action) || now < meant.until;
  }

  /** The operator expects an approval that they have answered to give way to the next. */
  performed(action: Offered): void {
    this.answered = approvalOf(action);
  }
}
