/**
 * Loaded into each Node process, to send `fetch`, `http` and `https` through the proxy. Node's own NODE_USE_ENV_PROXY
 * would not do: it needs 22.21 or 24.5, and leaves out the agents that programs make for themselves.
 */
export const NODE_PRELOAD: string = String.raw`
const proxy = process.env.https_proxy;
if (!proxy || process.versions.bun) return;
const http = require("node:http");
const https = require("node:https");
const net = require("node:net");
const { request } = http;

const isOwn = (host) =>
  /^(localhost|.*\.localhost|(::ffff:)?127\..*|[0:]*:1?|0\.0\.0\.0)$/i.test(host) || host === require("node:os").hostname();

function tunnel(host, port, done) {
  const path = (net.isIPv6(host) ? "[" + host + "]" : host) + ":" + port;
  const asking = request(proxy, { method: "CONNECT", path, agent: false });
  asking.once("error", done).end();
  asking.once("connect", ({ statusCode, statusMessage }, socket) => {
    if (statusCode === 200) return done(null, socket);
    socket.destroy();
    done(new Error(path + ": " + statusMessage));
  });
}

for (const { prototype } of [http.Agent, https.Agent]) {
  const direct = prototype.createConnection;
  prototype.createConnection = function createConnection(options, done) {
    // A caller with a socket, a resolver or a proxy of its own has chosen its route.
    const isRouted = options.socket || options.socketPath || options.lookup || options.proxyEnv;
    if (isRouted || typeof done !== "function" || !options.host || isOwn(options.host)) return direct.apply(this, arguments);
    tunnel(options.host, options.port, (error, socket) => {
      if (error || prototype === http.Agent.prototype) return done(error, socket);
      try {
        socket = direct.call(this, { ...options, socket });
      } catch (badOption) {
        return done(badOption, void socket.destroy());
      }
      done(null, socket);
    });
  };
}

// Older releases of axios hand the proxy an https:// address in the clear, and leave TLS to it.
for (const client of [http, https]) {
  const direct = client.request;
  client.request = function request(options, ...rest) {
    const isForProxy = /^https:\/\//.test(options?.path) && proxy === "http://" + options.hostname + ":" + options.port;
    if (!isForProxy) return direct.apply(this, arguments);
    const { protocol, hostname, port, path } = require("node:url").urlToHttpOptions(new URL(options.path));
    return https.request({ ...options, protocol, hostname, port, path, agent: options.agents?.https }, ...rest);
  };
}

function connectForFetch({ hostname, port, protocol, servername }, done) {
  const host = hostname.replace(/^\[|\]$/g, "");
  const secure = protocol === "https:";
  const to = Number(port) || (secure ? 443 : 80);
  const ready = (error, socket) => {
    if (error || !secure) return done(error, socket);
    const name = servername || (net.isIP(host) ? undefined : host);
    const layer = require("node:tls").connect({ socket, host, servername: name }, () => done(null, layer.off("error", done)));
    layer.once("error", done);
  };
  if (!isOwn(host)) return tunnel(host, to, ready);
  const socket = net.connect({ host, port: to }, () => ready(null, socket.off("error", done))).once("error", done);
}

const directFetch = globalThis.fetch;
let routed = false;
if (directFetch) {
  globalThis.fetch = function fetch(input, init) {
    if (!routed) {
      routed = true;
      // This loads Node's own client, which leaves its dispatcher on the global object.
      new Response();
      for (const key of Object.getOwnPropertySymbols(globalThis)) {
        const Agent = /^undici\.globalDispatcher/.test(key.description) && globalThis[key]?.constructor;
        if (Agent?.name === "Agent") globalThis[key] = new Agent({ connect: connectForFetch });
      }
    }
    return directFetch(input, init);
  };
}
`;
