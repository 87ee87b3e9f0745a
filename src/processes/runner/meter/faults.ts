import { clipEnd } from "../../../ground/protocol/clip.ts";
import type { Fault } from "../../../ground/protocol/usage.ts";

const DETAIL_LENGTH = 300;
const OUT_OF_CREDIT = /insufficient_quota|credit balance is too low|usage[ _]limit/i;
/** OpenAI answers 429 to a request that is larger than a whole minute's allowance, which no wait will help. */
const TOO_LARGE = /request too large/i;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

interface Complaint {
  message?: unknown;
  resets_at?: unknown;
}

function complaintIn(text: string): Complaint {
  try {
    const { error } = JSON.parse(text);
    return typeof error === "object" && error ? error : {};
  } catch {
    return {};
  }
}

/** What an error's body says, in brackets after a space, or nothing. */
export function saidIn(text: string): string {
  const said = clipEnd(String(complaintIn(text).message ?? text).trim(), DETAIL_LENGTH);
  return said && ` (${said})`;
}

/** Reads a date, or a span such as `6m0s`. */
function momentOf(text: string, now: number): number {
  if (!/^([\d.]+(ms|[smh]))+$/.test(text)) return Date.parse(text);
  const parts = [...text.matchAll(/([\d.]+)(ms|[smh])/g)];
  return parts.reduce((at, [, amount, unit = ""]) => at + Number(amount) * (UNIT_MS[unit] ?? 0), now);
}

/** When the provider says that it will take calls again. */
function statedReset(headers: Headers, complaint: Complaint, limited: boolean, now: number): number | undefined {
  const after = headers.get("retry-after");
  const exhausted = [...headers]
    .filter(([name, value]) => /ratelimit.*remaining/.test(name) && value === "0")
    .map(([name]) => momentOf(headers.get(name.replace("remaining", "reset")) ?? "", now));
  const ofLimits = [
    Number(headers.get("anthropic-ratelimit-unified-reset")) * 1000,
    Number(complaint.resets_at) * 1000,
    Math.max(...exhausted),
  ];
  return [
    now + Number(headers.get("retry-after-ms")),
    after === null ? now : /^[\d.]+$/.test(after) ? now + Number(after) * 1000 : Date.parse(after),
    ...(limited ? ofLimits : []),
  ].find((at) => at > now && Number.isFinite(at));
}

/** Tells a failure of the provider or the account from one of the request, which gives undefined. */
export function faultOf(status: number, headers: Headers, text: string, now: number): Fault | undefined {
  const unfunded = status === 402 || ([400, 403, 429].includes(status) && OUT_OF_CREDIT.test(text));
  const limited = unfunded || (status === 429 && !TOO_LARGE.test(text));
  const keyRefused = !limited && (status === 401 || (status === 403 && /key|token|auth|credential/i.test(text)));
  if (!limited && !keyRefused && status !== 408 && status < 500) return undefined;
  const fix = keyRefused ? " Its key was refused: export a good one and restart the daemon." : "";
  return {
    reason: limited ? "quota" : "outage",
    detail: `It answered ${status}${saidIn(text)}.${fix}`,
    retryAt: statedReset(headers, complaintIn(text), limited, now),
    lasting: unfunded || keyRefused,
  };
}

/** The same for an error inside a reply, which has no status of its own. */
export function faultInReply(error: string): Fault | undefined {
  const limited = /rate_limit/.test(error) || OUT_OF_CREDIT.test(error);
  if (!limited && !/overloaded|api_error|server_error|"code":5\d\d/.test(error)) return undefined;
  return { reason: limited ? "quota" : "outage", detail: `Its reply failed: ${clipEnd(error, DETAIL_LENGTH)}` };
}
