const OWN_LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0,.localhost";

/** Update checks and telemetry would each put a host to the operator that the work does not need. */
const NO_CALLING_HOME = {
  npm_config_update_notifier: "false",
  NO_UPDATE_NOTIFIER: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  DO_NOT_TRACK: "1",
  CHECKPOINT_DISABLE: "1",
  NEXT_TELEMETRY_DISABLED: "1",
  DOTNET_CLI_TELEMETRY_OPTOUT: "1",
  YARN_ENABLE_TELEMETRY: "0",
  COREPACK_DEFAULT_TO_LATEST: "0",
};

/**
 * Node's `fetch` ignores the proxy's variables, before 22.21 even when asked. This is loaded into each Node process,
 * and does nothing until its first `fetch`.
 */
export const NODE_PRELOAD: string = String.raw`
const direct = globalThis.fetch;
let routed = !direct || !process.env.https_proxy || Boolean(process.versions.bun);

function tunnel({ hostname, port, protocol, servername }, done) {
  const net = require("node:net");
  const host = hostname.replace(/^\[|\]$/g, "");
  const secure = protocol === "https:";
  const to = Number(port) || (secure ? 443 : 80);
  const ready = (socket) => {
    if (!secure) return done(null, socket);
    const name = servername || (net.isIP(host) ? undefined : host);
    const layer = require("node:tls").connect({ socket, host, servername: name }, () => done(null, layer.off("error", done)));
    layer.once("error", done);
  };
  if (/^(localhost|.*\.localhost|127\..*|::1|0\.0\.0\.0)$/.test(host)) {
    const socket = net.connect({ host, port: to }, () => ready(socket.off("error", done))).once("error", done);
    return;
  }
  const path = (net.isIPv6(host) ? "[" + host + "]" : host) + ":" + to;
  const request = require("node:http").request(process.env.https_proxy, { method: "CONNECT", path, agent: false });
  request.once("error", done).end();
  request.once("connect", ({ statusCode, statusMessage }, socket) => {
    if (statusCode === 200) return ready(socket);
    socket.destroy();
    done(new Error(path + ": " + statusMessage));
  });
}

if (!routed) {
  globalThis.fetch = function fetch(input, init) {
    if (!routed) {
      routed = true;
      // This loads Node's own client, which leaves its dispatcher on the global object.
      new Response();
      for (const key of Object.getOwnPropertySymbols(globalThis)) {
        const Agent = /^undici\.globalDispatcher/.test(key.description) && globalThis[key]?.constructor;
        if (Agent?.name === "Agent") globalThis[key] = new Agent({ connect: tunnel });
      }
    }
    return direct(input, init);
  };
}
`;

/** The variables that send a sandbox's programs to the proxy on this port of its loopback. */
export function proxyEnv(port: number): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  const usual = Object.entries({ http_proxy: url, https_proxy: url, no_proxy: OWN_LOOPBACK });
  const shouted = usual.map(([name, value]) => [name.toUpperCase(), value]);
  const java = ["http", "https"].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`);
  return {
    ...Object.fromEntries([...usual, ...shouted]),
    YARN_HTTP_PROXY: url,
    YARN_HTTPS_PROXY: url,
    // Maven from 3.9 heeds Java's settings only when told to.
    JAVA_TOOL_OPTIONS: `${java.join(" ")} -Daether.connector.http.useSystemProperties=true`,
    ...NO_CALLING_HOME,
  };
}
