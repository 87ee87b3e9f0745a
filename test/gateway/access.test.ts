import { describe, expect, test } from "bun:test";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { createConnection } from "node:net";
import { join } from "node:path";
import { Link } from "../../src/ground/client/link.ts";
import { ColibriError } from "../../src/ground/protocol/errors.ts";
import { Strangers } from "../../src/subjects/gateway/strangers.ts";
import { COLIBRI, Colibri, ROOT, startColibri } from "../support/colibri.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { refusalOf, until } from "../support/until.ts";
import { freePort, startGateway } from "./gateway.ts";

const request = (method, params, id = "1") => JSON.stringify({ type: "req", id, method, params });

/** Sends frames on a new WebSocket, and gives what came back by the time it closed or had answered them all. */
function exchange(url, frames, headers = {}) {
  return new Promise((resolve) => {
    const socket = new WebSocket(url, { headers });
    const replies = [];
    socket.onopen = () => frames.map((frame) => socket.send(frame));
    socket.onmessage = ({ data }) => {
      replies.push(JSON.parse(data));
      if (replies.length === frames.length && replies.every(({ ok }) => ok)) socket.close();
    };
    socket.onclose = ({ code }) => resolve({ replies, code, errors: replies.map(({ error }) => error?.code) });
  });
}

/** A WebSocket from this loopback address, with nothing on this side that answers. */
async function silentConnection(url, localAddress) {
  const { port, host } = new URL(url);
  const socket = createConnection({ host: "127.0.0.1", port: +port, localAddress }).on("error", () => {});
  onCleanup(() => socket.destroy());
  const key = "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13";
  socket.write(`GET / HTTP/1.1\r\nHost: ${host}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n${key}\r\n\r\n`);
  expect(String(await once(socket, "data"))).toContain(" 101 ");
  return socket;
}

describe("starting", () => {
  test("no listener without mode = local, and `gateway` refuses unless told", async () => {
    const colibri = await startColibri({ config: "[gateway]\nport = 0" });
    expect((await colibri.call("status")).gateway.listening).toBeUndefined();
    expect(await colibri.cli("gateway")).toMatchObject({
      code: 5,
      stderr: expect.stringContaining("--allow-unconfigured"),
    });
    const { url } = await colibri.json("gateway", "--allow-unconfigured");
    expect((await exchange(url, [request("status")])).errors).toEqual(["UNAUTHENTICATED"]);
  });

  test("with no daemon running, `gateway` is the daemon; in remote mode it refuses", async () => {
    const colibri = new Colibri({ config: '[gateway]\nmode = "remote"\nurl = "wss://gateway.example.com"' });
    expect((await colibri.cli("gateway")).stderr).toContain('gateway.mode is "remote"');
    const argv = [COLIBRI, "gateway", "--allow-unconfigured", "--port", "0", "--json"];
    colibri.daemon = Bun.spawn(argv, { env: colibri.env, stderr: "ignore" });
    const { url } = await new Response((await colibri.daemon.stdout.getReader().read()).value).json();
    expect((await (await colibri.connect()).call("status")).gateway.listening).toEqual({ url });
  });

  test("it follows the config, and a taken port is named", async () => {
    const colibri = await startGateway();
    const second = new Colibri({ config: `[gateway]\nmode = "local"\nport = ${new URL(colibri.url).port}` });
    expect((await second.cli("start")).stderr).toContain("The gateway cannot listen on 127.0.0.1 port");
    expect((await colibri.cli("gateway", "--port", new URL((await startGateway()).url).port)).code).toBe(2);
    const { client } = await colibri.signIn({ token: await colibri.token() });
    await colibri.configure("");
    await client.closed;
    expect((await colibri.call("status")).gateway.listening).toBeUndefined();
  });
});

describe("remote mode", () => {
  test("commands, a followed task and the MCP bridge work through a stored login", async () => {
    const colibri = await startGateway();
    const token = (await colibri.cli("gateway", "token", "create", "laptop", "--scopes", "all")).stdout;
    const laptop = new Colibri({ config: `\ufeff[gateway]\r\nmode = "remote"\r\nurl = "${colibri.url}/"\r\n` });
    expect(await laptop.cli("status")).toMatchObject({ code: 5, stderr: expect.stringContaining("gateway login") });
    expect((await laptop.cli("gateway", "login", colibri.url, { stdin: token })).code).toBe(0);
    expect(statSync(join(laptop.home, "logins.json")).mode & 0o777).toBe(0o600);
    expect((await laptop.json("status")).pid).toBe(colibri.daemon.pid);
    const ran = await laptop.cli("intake-task", "--title", "Far", "--follow", "--", "echo", "from afar");
    expect(ran).toMatchObject({ code: 0, stdout: expect.stringContaining("from afar") });
    const rpc = (id, method, params) => `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`;
    const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
    const mcp = Bun.spawn([COLIBRI, "mcp"], { env: laptop.env, stdin: "pipe" });
    mcp.stdin.write(rpc(1, "initialize", hello) + rpc(2, "tools/call", { name: "colibri_list_tasks", arguments: {} }));
    let said = "";
    for await (const chunk of mcp.stdout) {
      said += Buffer.from(chunk);
      if (said.includes('"id":2')) mcp.stdin.end();
    }
    expect(said).toContain("Far");
    await laptop.cli("gateway", "logout", colibri.url);
    expect((await laptop.cli("status")).code).toBe(5);
  });

  test("a token goes only to the address that it belongs to", async () => {
    const [colibri, other] = await Promise.all([startGateway(), startGateway()]);
    const env = { COLIBRI_URL: colibri.url, COLIBRI_TOKEN: await colibri.token() };
    const laptop = new Colibri();
    await laptop.cli("gateway", "login", colibri.url, { stdin: env.COLIBRI_TOKEN });
    expect((await laptop.cli("status", { env })).code).toBe(0);
    expect((await laptop.cli("status", "--url", other.url, { env })).stderr).toContain("There is no token for");
    expect(other.daemonLog()).not.toContain("wrong credential");
  });

  test("stop does not take a gateway that is out of reach for a daemon that has stopped", async () => {
    const stopped = await new Colibri().cli("stop", "--url", `ws://127.0.0.1:${freePort()}`, "--token", "made-up");
    expect(stopped).toMatchObject({ code: 3, stderr: expect.stringContaining("No gateway answers") });
  });

  test("the package's client reaches a gateway from Node, and sends no token in the clear", async () => {
    const colibri = await startGateway();
    const source = `import { connect } from "${ROOT}/src/ground/client/index.ts";
      const client = await connect({ url: "${colibri.url}", token: "${await colibri.token()}" });
      console.log((await client.call("status")).pid);
      client.close();
      await connect({ url: "ws://0.0.0.0:${new URL(colibri.url).port}", token: "made-up" }).catch(({ code }) => console.log(code));`;
    const project = scratch({ "use.js": source });
    await Bun.write(
      join(project, "use.mjs"),
      (await Bun.build({ entrypoints: [join(project, "use.js")], target: "node" })).outputs[0],
    );
    const said = await Bun.spawn(["node", "--experimental-websocket", "use.mjs"], { cwd: project }).stdout.text();
    expect(said).toBe(`${colibri.daemon.pid}\nFORBIDDEN\n`);
  });

  test("a login that was revoked, or is for another address, says what to do", async () => {
    const colibri = await startGateway();
    const laptop = new Colibri();
    await laptop.cli("gateway", "login", colibri.url, { stdin: await colibri.token(["read"], { name: "laptop" }) });
    const byName = colibri.url.replace("127.0.0.1", "localhost");
    expect((await laptop.cli("status", "--url", byName)).stderr).toContain(`only for ${colibri.url}`);
    expect((await colibri.cli("gateway", "token")).stdout).toContain("laptop");
    await colibri.call("token.revoke", { token: "laptop" });
    expect((await laptop.cli("status", "--url", colibri.url)).stderr).toMatch(/revoked.*gateway login/);
  });

  test("a token that is typed does not show", async () => {
    const colibri = await startGateway();
    const token = await colibri.token();
    let screen = "";
    const login = Bun.spawn([COLIBRI, "gateway", "login", colibri.url], {
      env: new Colibri().env,
      terminal: { data: (_terminal, bytes) => (screen += Buffer.from(bytes)) },
    });
    await until(() => screen.includes("Token"));
    login.terminal.write(`${token}x\x7f\r`);
    expect(await login.exited).toBe(0);
    await until(() => screen.includes("Signed in"));
    expect(screen).not.toContain(token);
  });

  test("a gateway that is down is not vouched for by the ledger on this machine", async () => {
    const [colibri, laptop] = [await startGateway(), await startColibri()];
    const token = await colibri.token();
    for (const daemon of [colibri, laptop]) await daemon.kill("SIGTERM");
    expect((await laptop.cli("audit", "verify")).stdout).toStartWith("Intact");
    expect((await laptop.cli("audit", "verify", "--url", colibri.url, "--token", token)).code).toBe(3);
    expect((await laptop.cli("audit", "verify", { env: { COLIBRI_DAEMON_SOCKET: colibri.socket } })).code).toBe(3);
  });

  test("the wrong scheme and a damaged login are named, and no token is quoted", async () => {
    const colibri = await startGateway();
    const laptop = new Colibri();
    const secure = await laptop.cli("status", "--url", colibri.url.replace("ws", "wss"), "--token", "made-up");
    expect(secure.stderr).toContain("does not speak TLS");
    await Bun.write(join(laptop.home, "logins.json"), '[{"token": colibri_madeup}]');
    const { stderr } = await laptop.cli("status", "--url", colibri.url);
    expect(stderr).toContain("logins.json is not valid JSON");
    expect(stderr).not.toContain("madeup");
  });

  test("a link tries again when its sign-in timed out", async () => {
    const colibri = await startGateway();
    const faults = [new ColibriError("TIMEOUT", "No connect frame came in time.")];
    const link = new Link(() => (faults.length > 0 ? Promise.reject(faults.pop()) : colibri.connect()));
    onCleanup(() => link.close());
    expect((await link.call("status")).pid).toBe(colibri.daemon.pid);
  });

  test("a frame that is too large fails its own call, and no other", async () => {
    const colibri = await startGateway();
    const { client } = await colibri.signIn({ token: await colibri.token() });
    const huge = client.call("task.create", { title: "x", description: "é".repeat(2_200_000) });
    expect((await refusalOf(huge)).code).toBe("FRAME_TOO_LARGE");
    expect((await client.call("status")).pid).toBe(colibri.daemon.pid);
  });
});

describe("access", () => {
  test("loopback, forwarding headers and a token in the URL are no credentials", async () => {
    const colibri = await startGateway();
    const headers = { "x-forwarded-for": "127.0.0.1", "x-real-ip": "127.0.0.1" };
    const url = `${colibri.url}/?token=${await colibri.token()}`;
    for (const method of ["status", "config.reload", "token.list"]) {
      expect(await exchange(url, [request(method)], headers)).toMatchObject({
        code: 1008,
        errors: ["UNAUTHENTICATED"],
      });
    }
    expect((await colibri.cli("status", "--url", url)).code).toBe(2);
  });

  test("scopes come from the stored record, which holds only a hash", async () => {
    const colibri = await startGateway();
    const token = await colibri.token(["read"]);
    expect((await refusalOf(colibri.signIn({ token, scopes: ["admin"] }))).code).toBe("INVALID_PARAMS");
    const { client, welcome } = await colibri.signIn({ token });
    expect(welcome.scopes).toEqual(["read"]);
    for (const method of ["task.create", "token.create", "attempt.attach", "gateway.code"]) {
      expect((await refusalOf(client.request(method))).code).toBe("FORBIDDEN");
    }
    const files = [...new Bun.Glob("ledger/*").scanSync({ cwd: colibri.home, absolute: true })];
    expect(files.map((file) => readFileSync(file).includes(token))).toEqual([false, false, false]);
  });

  test("requests may follow connect at once", async () => {
    const colibri = await startGateway();
    const frames = [request("connect", { token: await colibri.token() }), request("task.list", {}, "2")];
    expect((await exchange(colibri.url, frames)).replies[1]).toMatchObject({ id: "2", payload: { tasks: [] } });
  });

  test("a foreign Origin or Host is refused even with a token", async () => {
    const colibri = await startGateway({ gateway: 'hosts = ["Build.example.com"]' });
    const page = colibri.url.replace("ws", "http");
    const frames = [request("connect", { token: await colibri.token() })];
    for (const origin of ["https://example.com", "null", "http://127.0.0.1:1"]) {
      expect((await exchange(colibri.url, frames, { origin })).replies).toEqual([]);
    }
    expect((await exchange(colibri.url, frames, { origin: page })).replies).toMatchObject([{ ok: true }]);
    const statusFor = async (host) => (await fetch(`${page}/nothing`, { headers: { host } })).status;
    expect([await statusFor("rebound.example.com"), await statusFor("build.example.com")]).toEqual([403, 404]);
  });

  test("before authentication, a large frame or silence ends the connection", async () => {
    const colibri = await startGateway();
    const large = await exchange(colibri.url, [request("connect", { token: "x".repeat(70_000) })]);
    expect(large).toMatchObject({ errors: ["FRAME_TOO_LARGE"] });
    expect(await exchange(colibri.url, [])).toMatchObject({ errors: ["TIMEOUT"] });
  });

  test("wrong tokens lock out no one who shares their address", async () => {
    const colibri = await startGateway();
    for (let count = 0; count < 15; count++) {
      expect((await refusalOf(colibri.signIn({ token: `wrong-${count}` }))).code).toBe("UNAUTHENTICATED");
    }
    expect((await colibri.signIn({ token: await colibri.token(["read"]) })).welcome.scopes).toEqual(["read"]);
  });

  test("a token cannot outlast the one that made it, at any remove", async () => {
    const colibri = await startGateway();
    const { secret, token } = await colibri.call("token.create", { name: "a", scopes: ["admin"], forSeconds: 600 });
    const mint = async (maker, name) =>
      (await colibri.signIn({ token: maker })).client.call("token.create", { name, scopes: ["admin"] });
    const grandchild = await mint((await mint(secret, "b")).secret, "c");
    expect(grandchild.token.expiresAt).toBe(token.expiresAt);
    const { client } = await colibri.signIn({ token: grandchild.secret });
    await colibri.token(["read"], { name: "unrelated" });
    await colibri.call("token.revoke", { token: "a" });
    await client.closed;
    expect((await colibri.call("token.list")).tokens).toMatchObject([{ name: "unrelated" }]);
  });

  test("silent connections are bounded and keep no one out, and a flood puts out only its own", async () => {
    const colibri = await startGateway();
    const patient = await silentConnection(colibri.url, "127.0.0.2");
    const flood = [];
    for (let count = 0; count < 50; count++) flood.push(await silentConnection(colibri.url, "127.0.0.1"));
    const { client } = await colibri.signIn({ token: await colibri.token() });
    expect((await client.call("status")).gateway.connections).toBe(32);
    // They answer no closing handshake, and are gone all the same.
    await until(() => flood.filter(({ destroyed }) => destroyed).length === 20);
    expect(patient.destroyed).toBe(false);
  });

  test("connections that send plain HTTP are ended with their reply, and count while it is unread", async () => {
    const colibri = await startGateway();
    const ask = (path) => {
      const socket = createConnection(Number(new URL(colibri.url).port), "127.0.0.1").on("error", () => {});
      onCleanup(() => socket.destroy());
      socket.write(`GET ${path} HTTP/1.1\r\nHost: localhost\r\n\r\n`);
      return socket.resume();
    };
    const served = ["/", "/dashboard.js", "/nothing"].map(ask);
    await until(() => served.every(({ destroyed }) => destroyed), "them to be closed", 5000);

    const strangers = new Strangers();
    const long = () => strangers.reply("a", new Request("http://a"), new Response("x".repeat(500_000)));
    const unread = [];
    for (let count = 0; count < 40; count++) unread.push(await long());
    const whole = await Promise.all(
      unread.map((reply) =>
        reply.text().then(
          (text) => text.length,
          () => 0,
        ),
      ),
    );
    expect(whole).toEqual([...Array(8).fill(0), ...Array(32).fill(500_000)]);
  });

  test("a stranger that pings and reads nothing is dropped long before a client would be", async () => {
    const colibri = await startGateway();
    const socket = (await silentConnection(colibri.url, "127.0.0.1")).pause();
    const ping = Buffer.concat([Buffer.from([0x89, 0x80 + 125]), Buffer.alloc(4 + 125)]);
    socket.write(Buffer.alloc(ping.length * 100_000, ping));
    await until(async () => (await colibri.call("status")).gateway.connections === 0, "it to be dropped", 9000);
  });

  test("expiry closes a token's connections", async () => {
    const colibri = await startGateway();
    const token = await colibri.token(["read"], { forSeconds: 2 });
    await (await colibri.signIn({ token })).client.closed;
    await until(async () => (await colibri.call("token.list")).tokens.length === 0);
    expect((await refusalOf(colibri.signIn({ token }))).message).toBe("This token has expired.");
  });

  test("a code works once, and revoking the token that made it ends the sign-in too", async () => {
    const colibri = await startGateway();
    const token = await colibri.token(["read", "admin"], { name: "laptop" });
    const { client } = await colibri.signIn({ token });
    expect((await refusalOf(client.call("gateway.code", { scopes: ["approve"] }))).code).toBe("FORBIDDEN");
    const { code } = await client.call("gateway.code", { scopes: ["read"] });
    const browser = await colibri.signIn({ code });
    expect((await refusalOf(colibri.signIn({ code }))).code).toBe("UNAUTHENTICATED");
    expect((await colibri.signIn({ token: browser.welcome.token })).welcome.scopes).toEqual(["read"]);

    await client.call("token.revoke", { token: "laptop" });
    await Promise.all([client.closed, browser.client.closed]);
    for (const ended of [token, browser.welcome.token]) {
      expect((await refusalOf(colibri.signIn({ token: ended }))).message).toBe("This token was revoked.");
    }
  });
});
