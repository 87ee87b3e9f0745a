import { expect, test } from "bun:test";
import { chatCompletions } from "../../src/ground/protocol/dialects/openai.ts";
import { urlOf } from "../../src/ground/protocol/dialects/table.ts";

test.each([
  ["openai-chat", "https://example.com/v1beta/openai/", "https://example.com/v1beta/openai/chat/completions"],
  [
    "openai-responses",
    "https://example.com/v1/?api-version=preview",
    "https://example.com/v1/responses?api-version=preview",
  ],
  ["anthropic-messages", "https://example.com/anthropic", "https://example.com/anthropic/v1/messages"],
])("%s at %s is called at %s", (api, baseUrl, url) => expect(urlOf({ api, baseUrl })).toBe(url));

test.each([
  ["https://generativelanguage.googleapis.com/v1beta/openai", undefined],
  ["https://api.openai.com/v1", false],
])("a request that is prepared for %s has store: %j", (baseUrl, store) => {
  const body = { model: "small", store: false };
  chatCompletions.prepare(body, 100, { baseUrl });
  expect(body.store).toBe(store);
});
