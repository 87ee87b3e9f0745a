import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { LineSplitter } from "../../src/ground/protocol/lines.ts";
import { plain, plainJson } from "../../src/ground/protocol/plain-text.ts";

test("lines come out the same however the bytes are cut, and only those over the limit are lost", () => {
  const property = fc.property(
    fc.array(fc.string({ unit: "binary" })),
    fc.integer({ min: 1, max: 20 }),
    (texts, step) => {
      const lines = texts.map((text) => JSON.stringify(text));
      const bytes = Buffer.from(lines.map((line) => `${line}\n`).join(""));
      const seen = [];
      const splitter = new LineSplitter(
        24,
        (line) => seen.push(line),
        () => seen.push("over"),
      );
      for (let at = 0; at < bytes.length; at += step) splitter.push(bytes.subarray(at, at + step));
      expect(seen).toEqual(lines.map((line) => (Buffer.byteLength(line) > 24 ? "over" : line)));
    },
  );
  fc.assert(property, { seed: 1 });
});

test("no control character survives on its way to a terminal, and JSON keeps its meaning", () => {
  const nasty = fc.string({
    unit: fc.constantFrom("a", "\x1b", "\x9b", "\x7f", "\n", "\r", "\u2028", "\u202e", "\\", '"'),
  });
  const property = fc.property(nasty, (text) => {
    expect(plain(text) + plainJson(text)).toMatch(/^[ -~]*$/);
    expect(JSON.parse(plainJson(text))).toBe(text);
  });
  fc.assert(property, { seed: 1 });
});
