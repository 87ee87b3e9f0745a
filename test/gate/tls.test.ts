import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { startColibri } from "../support/colibri.ts";
import { commit, makeRepo } from "../support/repo.ts";
import { onCleanup, scratch } from "../support/scratch.ts";

/** A server that echoes over TLS, and a repository that holds its certificate. */
function secureSite() {
  const directory = scratch();
  const names = "subjectAltName=IP:127.0.0.1,IP:127.0.0.2,DNS:localhost";
  const request = `openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext ${names}`;
  expect(Bun.spawnSync(request.split(" "), { cwd: directory }).exitCode).toBe(0);
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(directory, name), "utf8"));
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    tls: { key, cert },
    fetch: async (sent) => new Response(await sent.bytes()),
  });
  onCleanup(() => server.stop(true));
  return { port: server.port, repo: makeRepo({ cert }) };
}

const echoes = (url) => `head -c 5000000 /dev/urandom > /tmp/sent
  curl -sS --noproxy '' --cacert cert --data-binary @/tmp/sent ${url} | cmp - /tmp/sent`;

test("TLS passes through the proxy intact", async () => {
  const { port, repo } = secureSite();
  const colibri = await startColibri({ config: '[gate]\nallow_hosts = ["127.0.0.1"]' });
  expect(await colibri.shell(echoes(`https://127.0.0.1:${port}`), { repo })).toMatchObject({
    status: "done",
    output: "",
  });
});

/** With its dot the name is not the sandbox's own, so these go to the proxy. */
const NODE_CLIENT = `
const [http, https] = [require("http"), require("https")];
const [secure, plain] = [\`https://localhost.:\${process.argv[2]}/\`, \`http://localhost.:\${process.argv[3]}/\`];
const post = (client, ...to) => new Promise((resolve) => {
  const request = client.request(...to, async (reply) => resolve(String(Buffer.concat(await reply.toArray()))));
  request.on("error", ({ code, message }) => resolve(code ?? message)).end("echo");
});
const [method, ca] = ["POST", require("fs").readFileSync("cert")];
const { hostname, port } = new URL(process.env.https_proxy);
const own = http.createServer((_, reply) => reply.end("own")).listen(0, async () => {
  console.log(JSON.stringify({
    https: await post(https, secure, { method, ca }),
    ownAgent: await post(https, secure, { method, agent: new https.Agent({ ca, keepAlive: true }) }),
    asOldAxios: await post(http, { hostname, port, path: secure, method, ca }),
    untrusted: await post(https, secure, { method }),
    http: await post(http, plain, { method }),
    fetch: await fetch(plain).then((reply) => reply.text(), ({ cause }) => cause.message),
    own: await post(http, { host: own.address().address, port: own.address().port, method }),
  }));
  own.close();
});`;

async function askedByNode(config) {
  const { port, repo } = secureSite();
  const plain = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("plain") });
  onCleanup(() => plain.stop(true));
  commit(repo, { "client.cjs": NODE_CLIENT });
  const colibri = await startColibri({ config });
  return JSON.parse((await colibri.shell(`node client.cjs ${port} ${plain.port}`, { repo })).output);
}

test("Node's http and https reach an allowed host, and still check its certificate", async () => {
  expect(await askedByNode('[gate]\nallow_hosts = ["localhost", "127.0.0.1"]')).toEqual({
    https: "echo",
    ownAgent: "echo",
    asOldAxios: "echo",
    untrusted: "DEPTH_ZERO_SELF_SIGNED_CERT",
    http: "plain",
    fetch: "plain",
    own: "own",
  });
});

test("they are told who refused any other host", async () => {
  const refused = expect.stringMatching(/^localhost\.:\d+: Refused by Colibri$/);
  expect(await askedByNode('[approvals]\nhost_wait = "1ms"')).toMatchObject({
    https: refused,
    http: refused,
    fetch: refused,
    own: "own",
  });
});

/** Tunnels every request with the right login to one port on loopback, whatever host it names. */
async function companyProxy(port) {
  const requests = [];
  const server = createServer((client) =>
    client
      .on("error", () => {})
      .once("data", (head) => {
        requests.push(`${head}`.split("\r\n")[0]);
        if (!`${head}`.includes(btoa("me:p@ss"))) return client.write("HTTP/1.1 407 Log in\r\n\r\n");
        client.write("HTTP/1.1 200 OK\r\n\r\n");
        client.pipe(connect(port, "127.0.0.1").on("error", () => {})).pipe(client);
      }),
  );
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onCleanup(() => void server.close());
  return { requests, address: `127.0.0.1:${server.address().port}` };
}

const BEHIND = '[gate]\nallow_hosts = ["127.0.0.2"]\n[approvals]\nhost_wait = "1ms"';

test("the machine's own proxy carries allowed hosts, and never hears of others", async () => {
  const { port, repo } = secureSite();
  const { requests, address } = await companyProxy(port);
  const colibri = await startColibri({ config: BEHIND, env: { HTTPS_PROXY: `http://me:p%40ss@${address}` } });
  const text = `curl -s https://127.0.0.3:${port}; ${echoes(`https://127.0.0.2:${port}`)}`;
  expect(await colibri.shell(text, { repo })).toMatchObject({ status: "done", output: "" });
  expect(requests).toEqual([`CONNECT 127.0.0.2:${port} HTTP/1.1`]);
});

test("its refusal is passed on with the cause, and without the login", async () => {
  const { port } = secureSite();
  const { address } = await companyProxy(port);
  const colibri = await startColibri({ config: BEHIND, env: { https_proxy: `me:wrong@${address}` } });
  const { output } = await colibri.shell(`curl -s http://127.0.0.2:${port}`);
  expect(output).toBe(`127.0.0.2:${port} could not be reached: This machine's proxy, ${address}, answered 407.\n`);
});
