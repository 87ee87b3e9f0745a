import { z } from "zod";
import { messageOf } from "../../../ground/protocol/errors.ts";
import { describeIssues } from "../../../ground/protocol/issues.ts";

export const MOST_FINDINGS = 20;
/** Where an object may start, of which a long message may have very many. */
const MOST_STARTS = 500;

const Line = z.int().nullish();
const Words = z.string().nullish();

const Statement = z.object({
  review: z.unknown().optional(),
  verdict: z.preprocess((word) => String(word).toLowerCase(), z.enum(["approve", "object"])),
  summary: Words,
  findings: z
    .array(
      z.object({
        path: Words,
        line: Line,
        endLine: Line,
        blocking: z.boolean().nullish(),
        text: z.string().trim().min(1),
        test: Words,
      }),
    )
    .nullish(),
});

/** What a reviewer ends with, as it gave it. */
export type Statement = z.infer<typeof Statement>;

export const formFor = (id: string): string => `\`\`\`json
{
  "review": "${id}",
  "verdict": "approve" or "object",
  "summary": "A sentence or two for the operator",
  "findings": [
    {
      "path": "src/cart.js",
      "line": 12,
      "endLine": 14,
      "blocking": true or false,
      "text": "What is wrong, and an input that shows it",
      "test": "test/cart.test.js"
    }
  ]
}
\`\`\``;

/**
 * Reads the verdict that a message ends with, or says why there is none. An object further up, or one inside a line or
 * a quotation, does not count, since it may come from the work. A quotation may end the message too, so the verdict
 * must name the review's `id`, which was drawn after the work was handed in.
 */
export function statementIn(message: string, id: string | undefined): Statement | { problem: string } {
  const text = message.trimEnd().replace(/`{3}$/, "").trimEnd();
  const starts = text.endsWith("}") ? [...text.matchAll(/^(?:`{3}\w* ?)?\{/gm)].slice(-MOST_STARTS) : [];
  let problem: string | undefined;
  for (const { index, 0: opening } of starts.reverse()) {
    let value: unknown;
    try {
      value = JSON.parse(text.slice(index + opening.length - 1));
    } catch (error) {
      problem ??= `That is not valid JSON: ${messageOf(error)}`;
      continue;
    }
    const parsed = Statement.safeParse(value);
    if (!parsed.success) return { problem: describeIssues(parsed.error) };
    return id === undefined || parsed.data.review === id ? parsed.data : { problem: `"review" must be "${id}".` };
  }
  return { problem: problem ?? "Your last message must end with the JSON object, which must start a line." };
}
