import { join } from "node:path";
import { Client } from "../../ground/client/client.ts";
import { dialGateway, fingerprintOf, openGateway } from "../../ground/client/gateway.ts";
import { isOutOfReach } from "../../ground/client/link.ts";
import type { Paths } from "../../ground/config/paths.ts";
import type { Config } from "../../ground/config/schema.ts";
import { backoffMs } from "../../ground/host/backoff.ts";
import { hashOf, pairingCode } from "../../ground/host/tokens.ts";
import { ColibriError, hasCode, messageOf, toWireError } from "../../ground/protocol/errors.ts";
import type { Order, PairedNode } from "../../ground/protocol/methods/nodes.ts";
import { Abilities } from "./abilities.ts";
import { type NodeIdentity, newIdentity, writeIdentity } from "./identity.ts";
import { Runners } from "./runners.ts";

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 5000;

export type NodeNews =
  | { state: "pairing"; code: string }
  | { state: "connected"; node: PairedNode }
  | { state: "disconnected"; cause: string };

export const nodeDirectory = (paths: Paths): string => join(paths.state, "node");

/** Keeps this machine connected to its gateway, and carries out its orders. */
export class NodeProcess {
  private identity: NodeIdentity;
  private client?: Client;
  private readonly abilities: Abilities;
  private readonly directory: string;
  private readonly tell: (news: NodeNews) => void;

  constructor(paths: Paths, config: Config, identity: NodeIdentity, tell: (news: NodeNews) => void) {
    this.directory = nodeDirectory(paths);
    this.identity = identity;
    this.tell = tell;
    const runners = new Runners(paths, this.directory, config, identity);
    this.abilities = new Abilities(config, this.directory, runners, (press) => {
      this.client?.call("node.action", press).catch(() => {});
    });
  }

  /** Ends only with a refusal that trying again would not change. */
  async run(): Promise<never> {
    for (let failures = 0; ; failures++) {
      try {
        if (!this.identity.paired) await this.pair();
        this.client = await openGateway(this.identity);
        this.tell({ state: "connected", ...(await this.client.call("node.hello", await this.abilities.hello())) });
        failures = 0;
        for (;;) void this.answer(this.client, await this.client.call("node.orders"));
      } catch (error) {
        this.client?.close();
        if (hasCode(error, "UNAUTHENTICATED")) {
          writeIdentity(this.directory, newIdentity(this.identity));
          throw new ColibriError("UNAUTHENTICATED", `${error.message} To pair again, run: colibri node`);
        }
        if (!isOutOfReach(error) && !hasCode(error, "STORAGE_FULL")) throw error;
        if (failures === 0) this.tell({ state: "disconnected", cause: messageOf(error) });
        await Bun.sleep(backoffMs(failures, FIRST_DELAY_MS, LONGEST_DELAY_MS) * (0.5 + Math.random() / 2));
      }
    }
  }

  stop(): Promise<void> {
    return this.abilities.stop();
  }

  private async pair(): Promise<void> {
    const hash = hashOf(this.identity.token);
    const hello = await this.abilities.hello();
    const client = await Client.open(dialGateway(this.identity));
    const { certificate } = this.identity;
    this.tell({ state: "pairing", code: pairingCode(hash, certificate && fingerprintOf(certificate)) });
    await client.call("connect", { pair: { hash, hello } }).finally(() => client.close());
    this.identity = writeIdentity(this.directory, { ...this.identity, paired: true });
  }

  private async answer(client: Client, order: Order): Promise<void> {
    const { id } = order;
    await this.abilities
      .obey(order)
      .then((payload) => client.call("node.result", { id, payload }))
      .catch((error: unknown) => client.call("node.result", { id, error: toWireError(error) }))
      // The gateway has told its caller that the line was cut.
      .catch(() => {});
  }
}
