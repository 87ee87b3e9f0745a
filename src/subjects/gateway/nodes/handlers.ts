import { randomId } from "../../../ground/host/ids.ts";
import type { Tx } from "../../../ground/ledger/ledger.ts";
import type { Handlers } from "../../../ground/ledger/subject.ts";
import type { Caller } from "../../../ground/protocol/caller.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import type { PairedNode } from "../../../ground/protocol/methods/nodes.ts";
import type { Leases } from "../away/leases.ts";
import type { Pairing } from "../pairings.ts";
import { addToken, type TokenRow, tokenById } from "../tokens.ts";
import { invoke } from "./invoke.ts";
import type { Line } from "./line.ts";
import { type Nodes, storeHello } from "./nodes.ts";
import { passOnPress } from "./presses.ts";

export function nodeHandlers(nodes: Nodes, leases: Leases): Handlers {
  const { gateway, tasks } = nodes;
  const requireGateway = (): void => void gateway.require("node control");
  const idOf = (caller: Caller): string => tokenById(tasks.ledger, caller.token)?.name ?? "";
  const pairingOf = (code: string): Pairing | undefined => gateway.pairings.waiting.get(code.trim().toLowerCase());
  const noSuchCode = (code: string): ColibriError =>
    new ColibriError("NOT_FOUND", `No node is waiting with the code ${code}. See: colibri nodes pending`);

  const lineOf = (caller: Caller): Line => {
    const line = nodes.lines.get(idOf(caller));
    if (line?.caller === caller) return line;
    throw new ColibriError("CONFLICT", "Another process has connected as this node.");
  };

  const pair = (tx: Tx, { hash, hello, answer }: Pairing, name = hello.name): PairedNode => {
    if (tx.get("SELECT 1 FROM nodes WHERE name = ?", name)) {
      throw new ColibriError("CONFLICT", `There is a node named ${name}. Revoke it, or give this one another --name.`);
    }
    const id = randomId(10);
    const said = [JSON.stringify(hello), JSON.stringify(hello.commands)];
    tx.run(
      "INSERT INTO nodes (id, name, hello, approved, paired_at) VALUES (?, ?, ?, ?, ?)",
      id,
      name,
      ...said,
      tx.now,
    );
    addToken(tx, { hash, kind: "node", name: id, scopes: ["node"] });
    tx.afterCommit(() => answer());
    return nodes.find(id);
  };

  const offeringMore = (code: string): PairedNode => {
    const node = nodes.all().find(({ id, name, unapproved }) => [id, name].includes(code) && unapproved.length > 0);
    if (!node) throw noSuchCode(code);
    return node;
  };

  const approveMore = (tx: Tx, node: PairedNode): PairedNode => {
    tx.run("UPDATE nodes SET approved = hello -> 'commands', declined = '[]' WHERE id = ?", node.id);
    tx.afterCommit(tasks.dispatchSoon);
    return nodes.find(node.id);
  };

  return {
    "node.list": {
      async read() {
        requireGateway();
        await Promise.all(nodes.all().map((node) => nodes.refresh(node)));
        return { nodes: nodes.all() };
      },
    },
    "node.describe": {
      async read({ node }) {
        requireGateway();
        await nodes.refresh(nodes.find(node));
        return { node: nodes.find(node) };
      },
    },
    "node.pending": {
      read() {
        requireGateway();
        return { requests: nodes.pending() };
      },
    },
    "node.approve": {
      write(tx, { code, name, commands }, caller) {
        requireGateway();
        const pairing = pairingOf(code);
        const asked = pairing?.hello.commands ?? offeringMore(code).unapproved;
        const unseen = asked.filter((command) => commands && !commands.includes(command));
        if (unseen.length > 0) {
          throw new ColibriError("CONFLICT", `It now also asks for ${unseen.join(", ")}. Look at its request again.`);
        }
        const node = pairing ? pair(tx, pairing, name) : approveMore(tx, offeringMore(code));
        tx.emit("node.changed", {
          id: node.id,
          name: node.name,
          change: pairing ? "paired" : "approved",
          by: caller.name,
        });
        return { node };
      },
    },
    "node.reject": {
      write(tx, { code }, caller) {
        requireGateway();
        const pairing = pairingOf(code);
        if (pairing) {
          tx.afterCommit(() => pairing.answer(new ColibriError("FORBIDDEN", "The operator rejected the pairing.")));
        } else {
          const { id, name, unapproved } = offeringMore(code);
          tx.run("UPDATE nodes SET declined = ? WHERE id = ?", JSON.stringify(unapproved), id);
          tx.emit("node.changed", { id, name, change: "declined", by: caller.name });
        }
        return {};
      },
    },
    "node.revoke": {
      write(tx, { node }, caller) {
        const { id, name } = nodes.find(node);
        tx.run("DELETE FROM nodes WHERE id = ?", id);
        for (const token of tx.all<TokenRow>("SELECT * FROM tokens WHERE kind = 'node' AND name = ?", id)) {
          gateway.access.revoke(tx, token.id);
        }
        leases.strand(tx, id);
        tx.emit("node.changed", { id, name, change: "revoked", by: caller.name });
        return {};
      },
    },
    "node.invoke": { read: (params, caller) => invoke(nodes, params, caller) },
    "node.hello": {
      write(tx, hello, caller) {
        storeHello(tx, idOf(caller), hello);
        const node = nodes.find(idOf(caller));
        nodes.arrive(tx, node, caller);
        return { node };
      },
    },
    "node.orders": { read: (_params, caller) => lineOf(caller).next() },
    "node.result": {
      read(result, caller) {
        lineOf(caller).finish(result);
        return {};
      },
    },
    "node.action": {
      write(tx, { action, order }, caller) {
        const node = nodes.find(idOf(caller)).name;
        tx.emit("canvas.action", { node, action });
        passOnPress(tasks, tx, node, action, order);
        return {};
      },
    },
  };
}
