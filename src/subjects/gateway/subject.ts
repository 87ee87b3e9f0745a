import { hashOf, newSecret } from "../../ground/host/tokens.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import { readMark, setMark } from "../../ground/ledger/marks.ts";
import type { Subject } from "../../ground/ledger/subject.ts";
import { type Caller, requireScope } from "../../ground/protocol/caller.ts";
import { ColibriError } from "../../ground/protocol/errors.ts";
import type { Leases } from "./away/leases.ts";
import { nodeHandlers } from "./nodes/handlers.ts";
import type { Nodes } from "./nodes/nodes.ts";
import { addToken, listTokens, type TokenRow, tokenById, tokenView } from "./tokens.ts";

export function gatewaySubject(nodes: Nodes, leases: Leases): Subject {
  const { gateway } = nodes;
  const { access } = gateway;
  const { clock, config, ledger, log } = gateway.ground;
  config.onChange(() => gateway.adjust().catch((error) => log.error("The gateway did not follow the config", error)));
  const revoke = (tx: Tx, token: TokenRow, caller: Caller): void => {
    access.revoke(tx, token.id);
    tx.emit("token.revoked", { token: tokenView(token), by: caller.name });
  };

  return {
    async prepare() {
      await gateway.adjust();
      // A page that is signed in waits for a gateway that was opened by hand to come back.
      const port = readMark(ledger, "opened");
      if (gateway.listening || port === undefined) return;
      if (!listTokens(ledger, clock.now()).some(({ kind }) => kind === "browser")) return;
      await gateway
        .adjust({ port: port || undefined })
        .catch((error) => log.error("The gateway did not come back", error));
    },
    stop: () => gateway.stop(),
    status: () => ({
      gateway: {
        listening: gateway.listening,
        connections: gateway.visitors.size,
        nodes: nodes.counts(),
        problem: gateway.problem,
      },
    }),
    handlers: {
      ...nodeHandlers(nodes, leases),
      connect: {
        read() {
          throw new ColibriError("CONFLICT", "This connection is authenticated already.");
        },
      },
      "gateway.open": {
        async act(asked) {
          // A port that cannot be had must not cost the one that it had.
          await gateway.adjust(asked).catch((error) => gateway.adjust().then(() => Promise.reject(error)));
          await ledger.write((tx) => setMark(tx, "opened", gateway.askedPort ?? 0));
          return gateway.require("address");
        },
      },
      "gateway.code": {
        read({ scopes }, caller) {
          const { url } = gateway.require("page to sign in to");
          for (const scope of scopes) requireScope(caller, scope, "Handing it on");
          return { ...access.makeCode(scopes, caller.token), page: url.replace(/^ws/, "http") };
        },
      },
      "token.create": {
        write(tx, { name, scopes, forSeconds }, caller) {
          for (const scope of scopes) requireScope(caller, scope, "Handing it on");
          if (listTokens(tx, tx.now).some((token) => token.name === name)) {
            throw new ColibriError("CONFLICT", `There is a token named ${name}. Revoke it, or choose another name.`);
          }
          const secret = newSecret();
          const expiresAt = forSeconds && tx.now + forSeconds * 1000;
          const draft = { hash: hashOf(secret), name, scopes, expiresAt, parent: caller.token };
          const token = tokenView(addToken(tx, { ...draft, kind: "operator" }));
          tx.emit("token.created", { token, by: caller.name });
          return { token, secret };
        },
      },
      "token.list": { read: () => ({ tokens: listTokens(ledger, clock.now()).map(tokenView) }) },
      "token.revoke": {
        write(tx, { token: wanted }, caller) {
          const found = listTokens(tx, tx.now).filter(({ id, name }) => id === wanted || name === wanted);
          if (found.length === 0) {
            throw new ColibriError("NOT_FOUND", `There is no token ${wanted}. See: colibri gateway token list`);
          }
          for (const token of found) revoke(tx, token, caller);
          return {};
        },
      },
      "token.surrender": {
        write(tx, _params, caller) {
          const token = tokenById(tx, caller.token);
          if (!token) throw new ColibriError("NOT_FOUND", "This connection did not sign in with a token.");
          revoke(tx, token, caller);
          return {};
        },
      },
    },
  };
}
