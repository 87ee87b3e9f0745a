import { type Action, SETTLING_MS } from "../dashboard/action.ts";

const approvalOf = ({ form }: Action): string | undefined => form?.approval?.id;

/** Keeps a key that was meant for one approval from answering another, which has only just taken its place. */
export class Offer {
  private shown: Action[] = [];
  private displaced?: { answers: Action[]; until: number };
  private answered?: string;

  /** Takes note of the actions that a drawing offers. */
  drawn(actions: Action[], now: number): void {
    const answers = actions.filter((action) => approvalOf(action) && approvalOf(action) !== this.answered);
    const [before, after] = [this.shown, answers].map(([first]) => first && approvalOf(first));
    if (before && before !== after) this.displaced = { answers: this.shown, until: now + SETTLING_MS };
    this.shown = answers;
  }

  /** Call it for every key. It gives the answers that the operator had in view when they chose that key. */
  pressed(now: number): Action[] {
    const answers = this.displaced && now < this.displaced.until ? this.displaced.answers : this.shown;
    this.shown = [];
    this.displaced = undefined;
    return answers;
  }

  /** The operator expects an approval that they have answered to give way to the next. */
  performed(action: Action): void {
    this.answered = approvalOf(action);
  }
}
