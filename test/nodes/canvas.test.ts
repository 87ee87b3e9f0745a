import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { answerNext } from "../gate/support.ts";
import { startGateway } from "../gateway/gateway.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { startDesktop } from "./desktop.ts";
import { pairNode } from "./node.ts";

const BROWSER = ["chromium", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
/** Every element of the page, through shadow roots. */
const ELEMENTS =
  "(function all(root) { return [...root.querySelectorAll('*')].flatMap((e) => [e, ...(e.shadowRoot ? all(e.shadowRoot) : [])]) })(document)";

const text8 = (id, text, usageHint) => ({ id, component: { Text: { text, usageHint } } });
const SURFACES = {
  0.8: {
    create: [
      {
        surfaceUpdate: {
          surfaceId: "s",
          components: [
            { id: "card", component: { Card: { child: "column" } } },
            { id: "column", component: { Column: { children: { explicitList: ["title", "body", "go"] } } } },
            text8("title", { path: "/title" }, "h2"),
            text8("body", { literalString: "Café <img src=x> is **ready**" }),
            text8("label", { literalString: "Land it" }),
            {
              id: "go",
              component: {
                Button: {
                  child: "label",
                  action: { name: "land", context: [{ key: "title", value: { path: "/title" } }] },
                },
              },
            },
          ],
        },
      },
      { beginRendering: { surfaceId: "s", root: "card" } },
    ],
    setTitle: (valueString) => ({ dataModelUpdate: { surfaceId: "s", contents: [{ key: "title", valueString }] } }),
  },
  0.9: {
    create: [
      {
        version: "v0.9",
        createSurface: { surfaceId: "s", catalogId: "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json" },
      },
      {
        version: "v0.9",
        updateComponents: {
          surfaceId: "s",
          components: [
            { id: "root", component: "Card", child: "column" },
            { id: "column", component: "Column", children: ["title", "body", "go"] },
            { id: "title", component: "Text", text: { path: "/title" }, variant: "h2" },
            { id: "body", component: "Text", text: "Café <img src=x> is **ready**" },
            { id: "label", component: "Text", text: "Land it" },
            {
              id: "go",
              component: "Button",
              child: "label",
              action: { event: { name: "land", context: { title: { path: "/title" } } } },
            },
          ],
        },
      },
    ],
    setTitle: (value) => ({ version: "v0.9", updateDataModel: { surfaceId: "s", path: "/title", value } }),
  },
};

async function withCanvas(env = {}) {
  const gateway = await startGateway();
  await pairNode(gateway, "screen", { config: `[node]\nbrowser = ${JSON.stringify(BROWSER)}`, env });
  const actions = [];
  await (await gateway.connect()).subscribe({ events: ["canvas.action"] }, ({ payload }) => actions.push(payload));
  const canvas = (...args) => gateway.cli("canvas", ...args);
  const evaluate = async (script) => {
    const { result, error } = await gateway.json("canvas", "eval", script);
    return error ? Promise.reject(new Error(error.message)) : result;
  };
  const push = (messages) =>
    canvas("a2ui", "push", "-", {
      stdin: `\ufeff${messages.map((message) => JSON.stringify(message)).join("\r\n\r\n")}`,
    });
  return { gateway, canvas, evaluate, push, actions };
}

const sizeOfPng = (file) => [16, 20].map((offset) => readFileSync(file).readUInt32BE(offset));

test("A2UI of both versions is drawn and updated, and a click comes back as an event", async () => {
  const { canvas, evaluate, push, actions } = await withCanvas();
  const texts = (tag) =>
    evaluate(`${ELEMENTS}.filter((e) => e.localName === "${tag}").map((e) => e.textContent.trim())`);
  for (const [version, { create, setTitle }] of Object.entries(SURFACES)) {
    expect(await push([...create, setTitle("2 queued")])).toMatchObject({ code: 0, stderr: "" });
    expect(await texts("h2")).toEqual(["2 queued"]);
    await push([setTitle(`3 queued in ${version}`)]);
    expect(await texts("h2")).toEqual([`3 queued in ${version}`]);
    expect([await texts("strong"), await texts("img")]).toEqual([["ready"], []]);

    await evaluate(`${ELEMENTS}.find((e) => e.localName === "button").click()`);
    const action = {
      name: "land",
      surfaceId: "s",
      sourceComponentId: "go",
      context: { title: `3 queued in ${version}` },
    };
    expect(await until(() => actions.shift())).toEqual({ node: "screen", action });

    const file = join(process.env.CANVAS_PICTURES ?? scratch(), `a2ui-${version}.png`);
    expect((await canvas("snapshot", file, "--max-width", "512")).stdout).toBe(`${file}\n`);
    expect(sizeOfPng(file)).toEqual([512, 384]);
    expect(await push([{ ...setTitle("x"), nonsense: true }])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^colibri: Node screen: Not valid A2UI: [^;\n]*'nonsense'\n$/),
    });
  }
  await canvas("a2ui", "reset");
  expect(await texts("h2")).toEqual([]);
});

test("a press wakes the agent that drew the button, also after a restart, and reopens no finished task", async () => {
  const { gateway, evaluate, actions } = await withCanvas();
  const draw = `echo '${JSON.stringify(SURFACES[0.9].create)}' | colibri canvas a2ui push -`;
  const ask = `colibri call operator.ask '{"question":"Land it?"}'`;
  // A question stops the agent at once, so it may play this step again when it is woken.
  const task = await gateway.script([`run: test -e asked || { touch asked; ${draw} && ${ask}; }`]);
  await answerNext(gateway, "approve");
  await gateway.reaches(task, { status: "waiting", reason: "question" });
  await gateway.restart();
  await until(async () => (await gateway.call("status")).gateway.nodes.connected === 1);

  const press = () => evaluate(`${ELEMENTS}.find((e) => e.localName === "button").click()`);
  await press();
  const { updatedAt } = await gateway.reaches(task, { status: "done" });
  const prompts = (await gateway.events(task.id)).filter(({ type }) => type === "prompt");
  expect(prompts.at(-1).text).toMatch(/on node screen was pressed.*"name":"land"/);

  await (await gateway.connect()).subscribe({ events: ["canvas.action"] }, ({ payload }) => actions.push(payload));
  await press();
  await until(() => actions.length > 0);
  expect(await gateway.task(task.id)).toMatchObject({ status: "done", updatedAt });
});

test("pages load, the node's files do not, a hung page is ended, and the profile is fresh", async () => {
  const { canvas, evaluate } = await withCanvas();
  const page = () => new Response("<title>Shop</title>", { headers: { "content-type": "text/html" } });
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: page });
  onCleanup(() => server.stop(true));
  expect((await canvas("present", server.url.href, "--width", "390", "--height", "844", "--json")).stdout).toBe(
    '{"windowed":false}\n',
  );
  expect(await evaluate("localStorage.seen = 1; Promise.resolve([document.title, innerWidth])")).toEqual(["Shop", 390]);
  expect(await canvas("eval", "nothing.here")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("ReferenceError"),
  });
  expect((await canvas("snapshot", join(scratch(), "page.gif"))).stderr).toContain(".png or .jpg");
  expect((await canvas("navigate", `file://${scratch()}`)).code).toBe(2);

  expect((await canvas("eval", "for (;;);", "--timeout", "1s")).code).toBe(6);
  await canvas("navigate", server.url.href);
  expect(await evaluate("localStorage.length")).toBe(0);
  expect((await canvas("hide")).code).toBe(0);
  expect(await evaluate("location.href")).toBe("about:blank");
});

test("with a display it is a window", async () => {
  const { canvas, evaluate, push } = await withCanvas((await startDesktop()).env);
  expect((await canvas("present", "--width", "700", "--height", "500", "--json")).stdout).toBe('{"windowed":true}\n');
  expect((await push(SURFACES[0.9].create)).code).toBe(0);
  await until(async () => (await evaluate("outerWidth")) === 700);
  expect(await evaluate("navigator.userAgent")).not.toContain("Headless");
  const file = join(scratch(), "window.png");
  await canvas("snapshot", file);
  expect(sizeOfPng(file)[0]).toBe(await evaluate("innerWidth"));
});
