import { randomId } from "../../../ground/host/ids.ts";
import { Signals } from "../../../ground/host/signals.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Caller } from "../../../ground/protocol/caller.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { Hello, type PairedNode, type PairingRequest } from "../../../ground/protocol/methods/nodes.ts";
import type { Gate } from "../../gate/gate.ts";
import { liveAttempts } from "../../tasks/attempt-row.ts";
import type { Tasks } from "../../tasks/tasks.ts";
import type { Gateway } from "../gateway.ts";
import { Line } from "./line.ts";

const PROBE_DEADLINE_MS = 2000;
const SHORTEST_PREFIX = 6;

interface NodeRow {
  id: string;
  name: string;
  hello: string;
  approved: string;
  declined: string;
  paired_at: number;
}

/** The paired nodes, and the lines to those that are connected. */
export class Nodes {
  readonly gateway: Gateway;
  readonly gate: Gate;
  readonly tasks: Tasks;
  readonly lines = new Map<string, Line>();
  /** Notified with a node's id when it connects. */
  readonly arrivals = new Signals<string>();

  constructor(gateway: Gateway, gate: Gate) {
    this.gateway = gateway;
    this.gate = gate;
    this.tasks = gate.tasks;
  }

  /** Connected ones first. A node's `commands` are those that it offers and the operator has approved. */
  all(): PairedNode[] {
    const { ledger } = this.tasks;
    const live = liveAttempts(ledger);
    return ledger
      .all<NodeRow>("SELECT * FROM nodes ORDER BY name")
      .map(({ id, name, ...row }) => {
        const running = live.filter(({ place }) => place === id).length;
        const hello: Hello = JSON.parse(row.hello);
        const approved: string[] = JSON.parse(row.approved);
        return {
          ...{ ...hello, id, name, running, pairedAt: row.paired_at },
          capabilities: [...hello.capabilities.filter((offered) => !offered.startsWith("node:")), `node:${name}`],
          connected: this.lines.has(id),
          address: this.lines.get(id)?.caller.address,
          commands: hello.commands.filter((command) => approved.includes(command)),
          unapproved: hello.commands.filter((command) => !approved.includes(command)),
          declined: JSON.parse(row.declined),
        };
      })
      .sort((a, b) => Number(b.connected) - Number(a.connected));
  }

  find(wanted: string): PairedNode {
    const all = this.all();
    // A node chooses its own name, so a name never takes the place of an id.
    const exact = all.find(({ id }) => id === wanted) ?? all.find(({ name }) => name === wanted);
    const [found, other] = exact
      ? [exact]
      : all.filter(({ id }) => wanted.length >= SHORTEST_PREFIX && id.startsWith(wanted));
    if (!found) throw new ColibriError("NOT_FOUND", `There is no node ${wanted}. See: colibri nodes list`);
    if (other) throw new ColibriError("AMBIGUOUS_ID", `${wanted} could be ${found.name} or ${other.name}.`);
    return found;
  }

  lineTo({ id, name }: PairedNode): Line {
    const line = this.lines.get(id);
    if (!line)
      throw new ColibriError("UNAVAILABLE", `Node ${name} is not connected. Start it there with: colibri node`);
    return line;
  }

  pending(): PairingRequest[] {
    const strangers = [...this.gateway.pairings.waiting.values()].map(({ code, address, hello }) => {
      const { name, platform, commands } = hello;
      return { code, name, platform, address, commands, paired: false };
    });
    const grown = this.all()
      .filter(({ unapproved, declined }) => unapproved.some((command) => !declined.includes(command)))
      .map(({ id, name, platform, address, unapproved }) => ({
        code: id,
        name,
        platform,
        address,
        commands: unapproved,
        paired: true,
      }));
    return [...strangers, ...grown];
  }

  counts(): { paired: number; connected: number; pending: number } {
    return { paired: this.all().length, connected: this.lines.size, pending: this.pending().length };
  }

  /** Makes a connection the node's line, in place of one that may not yet be known to be dead. */
  arrive(tx: Tx, { id, name }: PairedNode, caller: Caller): void {
    const { clock, ledger } = this.tasks;
    tx.emit("node.changed", { id, name, change: "connected" });
    tx.afterCommit(() => {
      if (caller.signal.aborted) return;
      const line = new Line(name, caller, clock);
      const earlier = this.lines.get(id);
      this.lines.set(id, line);
      earlier?.cut();
      caller.signal.addEventListener("abort", () => {
        line.cut();
        if (this.lines.get(id) !== line) return;
        this.lines.delete(id);
        ledger.writeLater("record a lost node", (tx) => tx.emit("node.changed", { id, name, change: "disconnected" }));
      });
      this.arrivals.notify(id);
      this.tasks.dispatchSoon();
    });
  }

  /** Has a node probe itself again. One that does not answer in time keeps what it last said. */
  async refresh({ id }: PairedNode): Promise<void> {
    const order = { id: randomId(16), command: "node.probe", params: {}, timeoutMs: PROBE_DEADLINE_MS };
    const said = Hello.safeParse(
      await this.lines
        .get(id)
        ?.order(order)
        .catch(() => undefined),
    );
    if (!said.success) return;
    await this.tasks.ledger.write((tx) => storeHello(tx, id, said.data));
    this.tasks.dispatchSoon();
  }
}

export function storeHello(tx: Tx, id: string, hello: Hello): void {
  tx.run("UPDATE nodes SET hello = ?1 WHERE id = ?2 AND hello != ?1", JSON.stringify(hello), id);
}
