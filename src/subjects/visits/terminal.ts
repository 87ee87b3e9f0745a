import { Signals } from "../../ground/host/signals.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { TerminalInput } from "../../ground/protocol/methods/visits.ts";

/** Keys beyond this many writes are refused while nothing takes them. */
const MOST_WAITING = 10_000;

/** The two streams between a person's connection and a runner's. Nothing of them is stored. */
export class Terminal {
  attempt?: string;
  private inputs: TerminalInput[] = [];
  private output = "";
  private readonly changed = new Signals<"any">();

  type(input: TerminalInput): void {
    if (this.inputs.length >= MOST_WAITING)
      throw new ColibriError("LIMIT_EXCEEDED", "The terminal is not taking input.");
    this.inputs.push(input);
    this.wake();
  }

  async takeInputs(signal: AbortSignal): Promise<TerminalInput[]> {
    while (this.inputs.length === 0) await this.changed.next("any", signal);
    return this.inputs.splice(0);
  }

  /** Resolves once the output has been taken, so that a slow reader slows the program down. */
  async print(output: string, signal: AbortSignal): Promise<void> {
    while (this.output !== "") await this.changed.next("any", signal);
    this.output = output;
    this.wake();
    while (this.output !== "") await this.changed.next("any", signal);
  }

  /** Gives nothing once the visit `isOver`. */
  async takeOutput(isOver: () => boolean, signal: AbortSignal): Promise<string> {
    while (this.output === "" && !isOver()) await this.changed.next("any", signal);
    const { output } = this;
    this.output = "";
    this.wake();
    return output;
  }

  wake(): void {
    this.changed.notify("any");
  }
}
