import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { onCleanup, scratch } from "../support/scratch.ts";

/** A server that echoes over TLS, and a repository that holds its certificate. */
function secureSite() {
  const directory = scratch();
  const names = "subjectAltName=IP:127.0.0.1,IP:127.0.0.2";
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
