import { crc32, deflateSync } from "node:zlib";
import { startGateway } from "../gateway/gateway.ts";
import { PROGRAMS } from "../harnesses/programs.ts";
import { chatModel, KEY } from "../support/chat-model.ts";
import { makeRepo } from "../support/repo.ts";
import { closing } from "../work/morning.ts";

export const SHOP = {
  "package.json": '{ "name": "shop", "scripts": { "test": "node --test" } }\n',
  "src/cart.js": `const { priceOf } = require("./prices.js");

/** The most of one item that an order may hold. */
const MOST_ITEMS = 99;

function add(cart, item, count = 1) {
  const line = cart.find((one) => one.sku === item.sku);
  if (line) line.count = Math.min(line.count + count, MOST_ITEMS);
  else cart.push({ ...item, count });
  return cart;
}

function total(cart) {
  let sum = 0;
  for (const line of cart) sum += priceOf(line) * line.count;
  return sum;
}

function remove(cart, sku) {
  return cart.filter((line) => line.sku !== sku);
}

function isEmpty(cart) {
  return cart.length === 0;
}

function shipping(cart) {
  return total(cart) > 50 ? 0 : 4.95;
}

module.exports = { add, total, remove, isEmpty, shipping };
`,
  "src/prices.js": "exports.priceOf = (item) => item.price * (1 - (item.discount ?? 0));\n",
  "test/cart.test.js": `const assert = require("node:assert");
const { test } = require("node:test");
const { total } = require("../src/cart.js");

test("sums the lines", () => assert.equal(total([{ price: 2, count: 3 }]), 6));
`,
};

const ROUNDING = [
  "sed -i 's|sum += priceOf(line) \\*|sum += Math.round(priceOf(line) * 100) *|; s|return sum;|return sum / 100;|; s|> 50 ? 0 : 4.95|>= 50 ? 0 : 4.95|' src/cart.js",
  `echo 'test("rounds to cents", () => assert.equal(total([{ price: 0.1, count: 3 }]), 0.3));' >> test/cart.test.js`,
].join(" && ");

/** For each harness, its task, and what its model does and then says: at first, and after a comment. */
export const JOBS = {
  pi: {
    title: "Round cart totals to whole cents",
    description: "Three items at $0.10 come to 0.30000000000000004 on the receipt. Sum in cents, and add a test.",
    turns: [
      [ROUNDING, "Totals are now summed in cents and converted once, at the end. Shipping is free from exactly $50."],
      ["sed -i 's|>= 50|> 50|' src/cart.js", "The shipping threshold is as it was."],
    ],
  },
  claude: {
    title: "Document the refund rules",
    description: "Support keeps asking. Write down how long a refund may take.",
    turns: [
      [
        "mkdir docs && printf '# Refunds\\n\\nA refund takes **five** days.\\n' > docs/refunds.md",
        "Added docs/refunds.md.",
      ],
    ],
  },
  codex: {
    title: "Make the test suite faster",
    description: "It takes too long in CI.",
    turns: [["sed -i 's/^test(/test.skip(/' test/cart.test.js", "I skipped the slowest test."]],
  },
};

export const ASKS_FOR_CHANGES = "comments on your change";

/** A daemon on which three real harnesses, on a scripted model, have each handed in a change to the shop. */
export async function shopMorning(settings = "") {
  const model = chatModel((body) => {
    const sent = JSON.stringify(body);
    const [name, { turns }] = Object.entries(JOBS).find(([, { title }]) => sent.includes(title));
    const [command, summary] = turns[sent.includes(ASKS_FOR_CHANGES) ? 1 : 0];
    if (!body.tools?.length || started.has(command)) return closing("finished", summary, JOBS[name].title);
    started.add(command);
    return PROGRAMS[name].shell(command);
  });
  const started = new Set();
  const repo = makeRepo(SHOP, "shop");
  const agents = Object.keys(JOBS).map((name) => {
    const { api = "openai-chat", command } = PROGRAMS[name];
    const provider = `[providers.${name}]\napi = "${api}"\nbase_url = "${model.url}"\napi_key_env = "LOCAL_KEY"`;
    return `${provider}\n[agents.${name}]\nharness = "${name}"\ncommand = ${JSON.stringify(command)}\nprovider = "${name}"\nmodel = "small"`;
  });
  const config = [
    ...agents,
    "[prices.small]\ninput = 30\noutput = 150",
    `[repos.shop]\npath = "${repo}"\nverify = "node --test"`,
    settings,
  ];
  const colibri = await startGateway({ config: config.join("\n"), env: { LOCAL_KEY: KEY } });
  const tasks = {};
  for (const [agent, { title, description }] of Object.entries(JOBS)) {
    tasks[agent] = await colibri.intake({ title, description, agent, repo: "shop" });
  }
  await Promise.all(Object.values(tasks).map((task) => colibri.finished(task)));
  return { colibri, repo, model, tasks };
}

/** A square of one colour. */
export function png(size, rgb) {
  const word = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([word(data.length), body, word(crc32(body))]);
  };
  const rows = Array(size).fill(Buffer.from([0, ...Array(size).fill(rgb).flat()]));
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([word(size), word(size), Buffer.from([8, 2, 0, 0, 0])])),
    chunk("IDAT", deflateSync(Buffer.concat(rows))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}
