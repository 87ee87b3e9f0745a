import { expect, test } from "bun:test";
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
