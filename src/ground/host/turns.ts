/** Runs the actions that share a key one after another, in the order asked. One that fails holds up no other. */
export class Turns {
  private readonly last = new Map<string, Promise<unknown>>();

  take<Value>(action: () => Promise<Value>, key = ""): Promise<Value> {
    const turn = (this.last.get(key) ?? Promise.resolve()).then(action, action);
    this.last.set(key, turn);
    return turn.finally(() => this.last.get(key) === turn && this.last.delete(key));
  }
}
