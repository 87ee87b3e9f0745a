import { expect, test } from "bun:test";
import { existsSync, statSync, writeFileSync } from "node:fs";
import { createConnection } from "node:net";
import { join } from "node:path";
import { MAX_FRAME_BYTES } from "../../src/ground/protocol/frames.ts";
import { methods } from "../../src/ground/protocol/methods.ts";
import { Colibri, startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { refusalOf, until } from "../support/until.ts";

const request = (id, method, params) => `${JSON.stringify({ type: "req", id, method, params })}\n`;

/** Sends bytes, closes the sending side, and gives every frame that comes back. */
async function exchange(colibri, bytes) {
  const socket = createConnection({ path: colibri.socket, allowHalfOpen: true });
  socket.end(bytes);
  const text = Buffer.concat(await Array.fromAsync(socket)).toString();
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

test("the socket and the ledger are the owner's alone", async () => {
  const colibri = await startColibri();
  expect(statSync(colibri.socket).mode & 0o777).toBe(0o600);
  expect(statSync(join(colibri.home, "ledger")).mode & 0o777).toBe(0o700);
});

test("socket_group opens the socket to that group", async () => {
  const colibri = await startColibri({ config: `socket_group = "${process.getgid()}"` });
  await until(() => (statSync(colibri.socket).mode & 0o777) === 0o660);
  expect(statSync(colibri.socket).gid).toBe(process.getgid());
});

test.each([
  ["text that is not JSON", "hello\n", null, "MALFORMED_FRAME"],
  ["JSON that is no object", "null\n", null, "MALFORMED_FRAME"],
  ["a frame of the wrong type", '{"type":"res","id":"1"}\n', "1", "MALFORMED_FRAME"],
  ["bytes that are not UTF-8", Buffer.from([0xff, 0xfe, 10]), null, "MALFORMED_FRAME"],
  ["a frame over the limit", `${"x".repeat(MAX_FRAME_BYTES + 1)}\n`, null, "FRAME_TOO_LARGE"],
  ["deep nesting", `${"[".repeat(500_000)}\n`, null, "MALFORMED_FRAME"],
  ["an unknown method", request("1", "task.explode"), "1", "UNKNOWN_METHOD"],
  ["a method named like a prototype's", request("1", "constructor"), "1", "UNKNOWN_METHOD"],
  ["a missing param", request("1", "task.create", {}), "1", "INVALID_PARAMS"],
  ["a misspelt param", request("1", "task.create", { title: "a", titel: "b" }), "1", "INVALID_PARAMS"],
  ["a NUL in a title", request("1", "task.create", { title: "a\0b" }), "1", "INVALID_PARAMS"],
  ["a runner's method", request("1", "attempt.report", { events: [] }), "1", "FORBIDDEN"],
])("%s is refused, and the connection goes on", async (_, bytes, id, code) => {
  const colibri = await startColibri();
  const replies = await exchange(colibri, Buffer.concat([Buffer.from(bytes), Buffer.from(request("2", "status"))]));
  expect(replies).toHaveLength(2);
  expect(replies.find((reply) => reply.id === id)).toMatchObject({ ok: false, error: { code } });
  expect(replies.find((reply) => reply.id === "2")).toMatchObject({ ok: true });
});

test("frames survive CRLF, blank lines, U+2028 and a missing last newline", async () => {
  const colibri = await startColibri();
  const title = "one\u2028two\nthree é";
  const frames = `\r\n${request("1", "task.create", { title }).trim()}\r\n\n${request("2", "status").trim()}`;
  const replies = await exchange(colibri, frames);
  expect(replies.map(({ ok }) => ok)).toEqual([true, true]);
  expect(replies.find(({ id }) => id === "1").payload.task.title).toBe(title);
});

test("pipelined writes apply in the order sent, even when one is slow to prepare", async () => {
  const colibri = await startColibri();
  await Promise.all([
    colibri.call("task.intake", { title: "1", repo: makeRepo() }),
    colibri.call("task.create", { title: "2" }),
    refusalOf(colibri.call("task.intake", { title: "refused", repo: scratch() })),
    colibri.call("task.intake", { title: "3" }),
    colibri.call("task.create", { title: "4" }),
  ]);
  expect((await colibri.call("task.list")).tasks.map(({ title }) => title)).toEqual(["4", "3", "2", "1"]);
});

test("a subscription resumes from a sequence number with no gap and no repeat", async () => {
  const colibri = await startColibri();
  const create = (count) =>
    Promise.all(Array.from({ length: count }, () => colibri.call("task.create", { title: "t" })));
  await create(700);
  const seen = [];
  const listener = await colibri.connect();
  await Promise.all([listener.subscribe({ after: 100 }, ({ seq }) => seen.push(seq)), create(300)]);
  await create(5);
  await until(() => seen.length >= 905);
  expect(seen).toEqual(Array.from({ length: 905 }, (_, index) => index + 101));
  expect(await refusalOf(colibri.call("events.subscribe", { after: 5000 }))).toMatchObject({ code: "CONFLICT" });
});

test("a client that stops reading is dropped, and others carry on", async () => {
  const colibri = await startColibri();
  const { task } = await colibri.call("task.create", { title: "big", description: "x".repeat(900_000) });
  const stuck = createConnection(colibri.socket).pause();
  onCleanup(() => stuck.destroy());
  stuck.on("error", () => {});
  let sent = 0;
  await until(async () => {
    stuck.write(request(String(++sent), "task.get", { id: task.id }));
    await colibri.call("status");
    return stuck.destroyed;
  });
  expect(sent).toBeLessThan(60);
});

test("a subscriber that stops reading is sent no more, and misses nothing once it reads again", async () => {
  const colibri = await startColibri();
  const stuck = createConnection(colibri.socket);
  onCleanup(() => stuck.destroy());
  stuck.write(request("1", "events.subscribe", { after: 0 }));
  // That is more than a client may leave unread.
  const labels = Array.from({ length: 20 }, (_, index) => `${index}`.padEnd(100, "x"));
  const COUNT = 9000;
  await Promise.all(
    Array.from({ length: COUNT }, () => colibri.call("task.create", { title: "x".repeat(200), capabilities: labels })),
  );
  let [lines, bytes] = [0, 0];
  stuck.on("data", (chunk) => {
    bytes += chunk.length;
    lines += chunk.filter((byte) => byte === 10).length;
  });
  await until(() => lines === COUNT + 1);
  expect(bytes).toBeGreaterThan(20 * 2 ** 20);
});

test("a narrowed connection cannot widen again", async () => {
  const colibri = await startColibri();
  await colibri.call("connection.narrow", { scopes: ["read", "write"] });
  expect(await colibri.call("connection.narrow", { scopes: ["write", "admin"] })).toEqual({ scopes: ["write"] });
  const calls = [
    colibri.call("status"),
    colibri.intake({ command: ["true"] }),
    ...[{ verify: "true" }, { agent: "test" }, { budgetUsd: 999 }].map((params) => colibri.intake(params)),
  ];
  for (const refused of calls.map(refusalOf)) expect(await refused).toMatchObject({ code: "FORBIDDEN" });
});

test("every method in the table is served, and replies as the table says", async () => {
  const colibri = await startColibri();
  for (const name of Object.keys(methods)) {
    expect([name, (await refusalOf(colibri.call(name, "not params"))).code]).not.toEqual([name, "UNKNOWN_METHOD"]);
  }
  const { id } = await colibri.finished(
    colibri.script(["write: a b", "say: hi"], { repo: makeRepo(), verify: "true" }),
  );
  const calls = {
    status: {},
    snapshot: {},
    "task.list": {},
    "task.get": { id },
    "task.log": { id },
    "session.get": { id },
  };
  for (const [name, params] of Object.entries(calls)) {
    const result = await colibri.call(name, params);
    expect(methods[name].result.parse(result)).toEqual(result);
  }
});

test("a second daemon on the same state is refused, whatever its socket", async () => {
  const colibri = await startColibri();
  for (const extra of [[], ["--socket", join(scratch(), "other.sock")]]) {
    expect(await colibri.cli("daemon", ...extra)).toMatchObject({
      code: 5,
      stderr: expect.stringContaining("already running"),
    });
  }
  expect((await colibri.json("status")).pid).toBe(colibri.daemon.pid);
});

test("a stale socket is replaced, and a live one or another file never", async () => {
  const first = await startColibri();
  const second = new Colibri({ env: { COLIBRI_DAEMON_SOCKET: first.socket } });
  expect((await second.cli("daemon")).stderr).toContain("Another program is listening");
  await first.kill();
  expect(existsSync(first.socket)).toBe(true);
  await first.start();
  expect((await first.json("status")).pid).toBe(first.daemon.pid);

  const file = join(scratch(), "notes");
  writeFileSync(file, "mine");
  expect((await second.cli("daemon", "--socket", file)).stderr).toContain("is not a socket");
  expect(await Bun.file(file).text()).toBe("mine");
});

test("a socket path that is too long says so, and a short socket makes a deep state directory work", async () => {
  const deep = join(scratch(), "d".repeat(120));
  const colibri = new Colibri({ env: { COLIBRI_HOME: deep } });
  for (const command of ["daemon", "status", "start"])
    expect((await colibri.cli(command)).stderr).toContain("too long");
  colibri.env.COLIBRI_DAEMON_SOCKET = colibri.socket;
  await colibri.start();
  expect(await colibri.finished(colibri.script(["run: true"]))).toMatchObject({ status: "done" });
});
