import { expect, spyOn, test } from "bun:test";
import { connect } from "../../src/ground/client/index.ts";
import { Strangers } from "../../src/subjects/gateway/strangers.ts";
import { Visitor } from "../../src/subjects/gateway/visitor.ts";
import { onCleanup } from "../support/scratch.ts";
import { refusalOf } from "../support/until.ts";

test("the gateway drops a client that answers no ping, however much it is sent", () => {
  let tick = () => {};
  const clock = {
    after(_, action) {
      tick = action;
      return () => {};
    },
  };
  const visitor = new Visitor({ ground: { clock }, strangers: new Strangers() }, "127.0.0.1");
  const seen = [];
  visitor.opened({ send() {}, ping: () => seen.push("ping"), terminate: () => seen.push("dropped") });
  for (const answers of [true, true, true, true, false, false, false, false]) {
    visitor.send("an event");
    tick();
    if (answers) visitor.heard();
  }
  expect(seen).toEqual([...Array(7).fill("ping"), "dropped"]);
});

test("a program's client closes when the gateway falls silent, and not while it answers", async () => {
  let answers = true;
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: (request, self) => void self.upgrade(request),
    websocket: {
      message: (socket, text) =>
        answers && socket.send(JSON.stringify({ type: "res", id: JSON.parse(text).id, ok: true })),
    },
  });
  onCleanup(() => void server.stop(true));
  const timers = spyOn(globalThis, "setInterval");
  const client = await connect({ url: `ws://127.0.0.1:${server.port}`, token: "made-up" });
  const [tick] = timers.mock.calls.at(-1);
  timers.mockRestore();
  for (let count = 0; count < 5; count++) await tick();
  await client.call("status");
  answers = false;
  const waiting = refusalOf(client.call("status"));
  for (let count = 0; count < 4; count++) tick();
  expect((await waiting).code).toBe("DISCONNECTED");
});
