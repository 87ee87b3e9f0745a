import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { startGateway } from "../gateway/gateway.ts";
import { chatModel, withAgent } from "../support/chat-model.ts";
import { makeRepo } from "../support/repo.ts";
import { onCleanup } from "../support/scratch.ts";

const CART = `import { priceOf } from "./prices.js";

export function total(items) {
  let sum = 0;
  for (const item of items) sum += priceOf(item) * item.count;
  return sum;
}
`;

/** A daemon some way into a night's work, with a task in every state that a dashboard shows. */
export async function busyNight() {
  const model = chatModel(({ messages }) => ({
    text: messages[0].content,
    usage: { prompt_tokens: 4000 * messages[0].content.length, completion_tokens: 3000 },
  }));
  const repo = makeRepo(
    {
      "src/cart.js": CART,
      ...Object.fromEntries(
        ["test", "reindex", "translate", "explain"].map((name) => [`bin/${name}`, "#!/bin/sh\nsleep 600\n"]),
      ),
    },
    "shop",
  );
  const rest = `[repos.shop]\npath = "${repo}"\n[budget]\ndaily_usd = 20\n[agents.reviewer]\nharness = "test"\nprovider = "local"\nmodel = "small"`;
  const colibri = await startGateway(withAgent(model, "test", { top: "max_running = 12", rest }));
  const submit = (title, steps, params) => colibri.script(steps, { title, agent: "coder", repo: "shop", ...params });
  const working = (title, command, params) =>
    submit(title, [`model: I will start on this: ${title}.`, `run: ${command}`], params);

  const rounding = await submit(
    "Round cart totals to whole cents",
    [
      "model: Totals are summed as floats, so 0.1 + 0.2 leaks into the receipt. I will sum in cents.",
      "run: grep -n priceOf src/cart.js",
      "run: sed -i 's|sum += priceOf(item)|sum += toCents(priceOf(item))|; s|return sum;|return sum / 100;|; 1a import { toCents } from \"./money.js\";' src/cart.js",
      "write: src/money.js export const toCents = (dollars) => Math.round(dollars * 100);",
      "say: Totals are now summed in cents and converted once, at the end.",
    ],
    { verify: "grep -q toCents src/cart.js" },
  );
  const docs = await submit("Document the refund API", ["model: Writing it.", "write: docs/refunds.md # Refunds"]);
  const failed = await submit(
    "Upgrade the image resizer",
    ["model: Trying.", "fail: The new version needs libvips 8.16"],
    { maxAttempts: 1 },
  );
  await Promise.all([rounding, docs, failed].map((task) => colibri.finished(task)));
  const checkout = await working("Split checkout into three steps", "bin/test checkout");
  const search = await working("Add typo tolerance to search", "bin/reindex --fuzzy");
  await working("Translate the help pages (日本語)", "bin/translate help/ ja", { agent: "reviewer" });
  await working("Find the slow query in /orders", "bin/explain orders.sql");
  const held = await submit("Import supplier price lists", [
    "model: The lists are on the supplier's server.",
    "run: curl -fsS https://supplier.example.com/prices.csv -o prices.csv",
  ]);
  const tests = await submit("End-to-end tests for checkout", ["say: ok"], { dependsOn: [checkout.id, rounding.id] });
  await submit("Write the release notes", ["say: ok"], { dependsOn: [tests.id, search.id, docs.id] });
  await colibri.intake({ title: "Profile the iOS app's start", capabilities: ["macos"] });
  const task = { title: "Update dependencies and run the tests", repo: "shop" };
  await colibri.call("schedule.create", { name: "nightly-deps", cron: "0 3 * * *", timezone: "Europe/Berlin", task });
  await colibri.call("schedule.create", { name: "triage", every: "6h", task: { title: "Triage new bug reports" } });
  await colibri.reaches(held, { reason: "approval" });
  return { colibri, repo, rounding, held, failed, checkout };
}

/** What would be markup in a page, and commands to a terminal. */
export const HOSTILE = '<img src=x onerror="document.title=1"> \x1b]0;taken\x07\x1b[31m \u202egnp.exe';

/** A step that the gate holds: a write to a scratch file outside the workspace. */
export function heldWrite() {
  const home = mkdtempSync("/var/tmp/colibri-");
  onCleanup(() => rmSync(home, { recursive: true }));
  return { step: `run: echo approved > ${home}/note`, written: () => readFileSync(`${home}/note`, "utf8") };
}
