import type { Subject } from "../../../ground/ledger/subject.ts";
import type { Gate } from "../../../subjects/gate/gate.ts";
import type { Servers } from "./servers.ts";
import { callTool, serverFor, serversFor } from "./using.ts";

export function externalMcpSubject(gate: Gate): Subject {
  const { tasks } = gate;
  let loaded: Promise<Servers> | undefined;
  const servers = (): Promise<Servers> => {
    loaded ??= import("./servers.ts").then(({ Servers }) => new Servers(tasks));
    return loaded;
  };
  return {
    stop: async () => (await loaded)?.stop(),
    handlers: {
      "external.servers": {
        async read(_params, caller) {
          const started = await loaded;
          const visible = serversFor(tasks, caller);
          return {
            servers: visible.map(([name, { calls }]) => ({ name, calls, running: !!started?.isRunning(name) })),
          };
        },
      },
      "external.tools": {
        async read({ server }, caller) {
          serverFor(tasks, caller, server);
          const { tools } = await (await servers()).use(server, caller.signal, (client, options) =>
            client.listTools(undefined, options),
          );
          return { tools: tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })) };
        },
      },
      "external.call": { read: (params, caller) => callTool(gate, servers, params, caller) },
    },
  };
}
