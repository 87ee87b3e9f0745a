import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { onCleanup, scratch } from "../support/scratch.ts";

/** A server that echoes over TLS, and a repository that holds its certificate. */
function secureSite() {
  const directory = scratch();
  const names = "subjectAltName=IP:127.0.0.1";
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
