import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { z } from "zod";
import { methods } from "../../src/ground/protocol/methods.ts";
import { startColibri } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";

const SEED = Number(process.env.SEED ?? 1);
const CALLS = Number(process.env.CALLS ?? 25);
/** They end or change the connection, open a listener, start outside programs, or wait for what never comes. */
const LEFT_OUT =
  /^(daemon\.stop|connection\.narrow|events\.subscribe|gateway\.|inventory\.get|system\.check|landing\.(wait|propose)|task\.wait|visit\.read)/;
/** Nothing made up here is to be run, or waited for. */
const LEFT_OUT_KEYS = ["command", "verify", "wait"];

const WORDS = [
  ...["", " ", "a", "0", "-1", "1e400", "NaN", "9".repeat(30), "--help", "-", ".", "..", "../a", "~", "%", "%zz", "*"],
  ...["__proto__", "constructor", "toString", "a'b", 'a"b', "a\\", "(", "[", "a:b", "a\nb", "\u2028", "\x1b[2J", "\0"],
  ...["é😀", "\ud800", "日本語", "İ", "x".repeat(199), "x".repeat(5000), "NEAR(a b)", "OR", "$1", "{{a}}"],
  ...["global", "test", "UTC", "Europe/Berlin", "+25:00", "* * * * *", "0 0 31 2 *", "1ms", "2h", "99999999999w"],
  ...["tomorrow 9am", "2027-02-30", "9999-12-31T23:59:59Z", "0000-01-01", "HEAD", "main", "bash", "SELECT * {}"],
];
const NUMBERS = [0, -1, 1, 2, 0.5, 1e-12, 1000, 2 ** 31, 2 ** 53 - 1, 1e300, -1e300];

/** Values near to what a JSON schema allows, so that most get past validation. `known` holds names that exist. */
function arbitraryOf(schema, known, key = "") {
  const of = (inner, name = key) => arbitraryOf(inner, known, name);
  const word = fc.constantFrom(...WORDS);
  if (schema.const !== undefined) return fc.constant(schema.const);
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (schema.anyOf ?? schema.oneOf) return fc.oneof(...(schema.anyOf ?? schema.oneOf).map((inner) => of(inner)));
  switch (schema.type) {
    case "string":
      return known[key] ? fc.oneof(word, { arbitrary: fc.constantFrom(...known[key]), weight: 4 }) : word;
    case "number":
    case "integer": {
      const { minimum = -Infinity, maximum = Infinity } = schema;
      const edges = [...NUMBERS, minimum, maximum].filter((n) => n >= minimum && n <= maximum && Number.isFinite(n));
      return fc.constantFrom(...edges.filter((n) => schema.type === "number" || Number.isInteger(n)));
    }
    case "boolean":
      return fc.boolean();
    case "array":
      return fc.array(of(schema.items ?? {}), { minLength: Math.min(schema.minItems ?? 0, 3), maxLength: 3 });
    case "object": {
      if (!schema.properties) return fc.dictionary(word, of(schema.additionalProperties ?? {}), { maxKeys: 2 });
      const kept = Object.entries(schema.properties).filter(([name]) => !LEFT_OUT_KEYS.includes(name));
      const shape = Object.fromEntries(kept.map(([name, inner]) => [name, of(inner, name)]));
      const required = (schema.required ?? []).filter((name) => name in shape);
      const rare = (keys) => fc.record(shape, { requiredKeys: keys });
      return fc.oneof(rare(required), fc.record(Object.fromEntries(required.map((name) => [name, shape[name]]))));
    }
    default:
      return fc.oneof(word, fc.jsonValue({ maxDepth: 2 }));
  }
}

test("awkward params get a result or a refusal that names its cause, and never an internal error", async () => {
  const repo = makeRepo();
  const colibri = await startColibri({ config: "keep_awake = false" });
  const done = await colibri.finished(colibri.script(["write: a.txt one"], { repo }));
  const { task: board } = await colibri.call("task.create", { title: "On the board" });
  const note = await colibri.call("memory.remember", { text: "a note", scope: "global", sourceRef: "test" });
  await colibri.call("schedule.create", { name: "nightly", cron: "0 3 * * *", task: { title: "Nightly" } });
  const ids = [done.id, board.id, note.id];
  const known = { id: ids, ids, on: ids, dependsOn: ids, task: ids, taskId: ids, repo: [repo], workspace: [repo] };
  Object.assign(known, {
    name: ["nightly"],
    scope: ["global"],
    timezone: ["UTC"],
    cron: ["0 3 * * *"],
    tool: ["bash"],
  });

  const faults = [];
  let accepted = 0;
  for (const [name, { params, result }] of Object.entries(methods)) {
    if (LEFT_OUT.test(name)) continue;
    const schema = z.toJSONSchema(params, { io: "input", unrepresentable: "any" });
    for (const sample of await fc.sample(arbitraryOf(schema, known), { seed: SEED, numRuns: CALLS })) {
      const fault = await colibri.call(name, sample).then(
        (payload) => ++accepted && result.safeParse(payload).error?.message,
        (error) => (["INTERNAL", "DISCONNECTED"].includes(error.code) ? error.message : undefined),
      );
      if (fault) faults.push(`${name} ${JSON.stringify(sample).slice(0, 300)}: ${fault.slice(0, 200)}`);
    }
  }
  expect(faults).toEqual([]);
  expect(accepted).toBeGreaterThan(CALLS * 20);
  expect(colibri.daemonLog()).not.toContain('"level":"error"');
  expect((await colibri.call("audit.verify")).intact).toBe(true);
});
