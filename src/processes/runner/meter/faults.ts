import { clipEnd } from "../../../ground/protocol/clip.ts";
import type { Fault } from "../../../ground/protocol/usage.ts";

const DETAIL_LENGTH = 300;
const READ_LENGTH = 4000;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const SPAN = /([\d.]+) ?(ms|milli|[smhd])(?:seconds?|ec(?:onds?|s)?|in(?:utes?|s)?|ours?|ays?)?(?![a-z])/g;

/** No wait helps a request that is larger than a whole minute's allowance, or than the plan covers. */
const TOO_LARGE = /request too large|required for long context/i;
const OUT_OF_CREDIT =
  /insufficient[ _](quota|balance|credits|funds)|credit balance is too low|out of (extra usage|usage credits|credits)|(usage|spend(ing)?|billing hard|billing_hard)[ _]limit|billing_(error|not_active)|usage_not_included/i;
const ACCOUNT_CLOSED =
  /(organization|account|workspace|project)(_| (is|was|has been) )(disabled|deactivated|suspended|archived)/i;
const BAD_KEY = /api[ _-]?key|(oauth|bearer|access|invalid|expired) token|authenticat|credential/i;
/** Google answers a bad key with 400, as if the request were at fault. */
const BAD_GOOGLE_KEY = /^API key (not valid|not found|expired)/i;
const NO_SUCH_MODEL =
  /model_not_found|is not found for API version|"model: |(unknown|invalid|not a valid) model|model not (found|exist)|\bmodel\b[^"]{0,80}(does not exist|['`] not found|has been (decommissioned|deprecated|retired)|is not supported when)|(not have|no) access to[^"]{0,20}model/i;
const NO_SUCH_ROUTE = /^not found\.?$|(invalid|unknown)( request)? (url|path|route|endpoint)/i;
const OVERLOADED = /overloaded|capacity|high demand|slow_down|insufficient_system_resource/i;

/** The status that an error inside a reply would have had at its start. */
const STATUS_BY_TYPE: [RegExp, number][] = [
  [/^(invalid_(request|prompt)|context_length)/, 400],
  [/rate.limit|too.many.requests|insufficient_quota|usage_limit/i, 429],
  [/authentication_error|invalid_api_key/, 401],
  [/overloaded|capacity|high demand|slow_down|unavailable/i, 503],
  [/api_error|server.error|timed? ?out|internal|upstream|try again/i, 500],
];

/** What a provider answered in place of a reply. */
export interface Refused {
  status: number;
  headers: Headers;
  text: string;
}

type Complaint = Partial<Record<"message" | "type" | "code" | "status_code" | "resets_at", unknown>>;

function complaintIn(text: string): Complaint | undefined {
  try {
    // Google wraps its error in a list.
    const [{ error }] = [JSON.parse(text)].flat();
    return typeof error === "string" ? { message: error } : (error ?? undefined);
  } catch {
    return undefined;
  }
}

/** What an error's body says, in brackets after a space, or nothing. */
function saidIn(text: string): string {
  const said = clipEnd(String(complaintIn(text)?.message ?? text).trim(), DETAIL_LENGTH);
  return said && ` (${said})`;
}

/** Reads a date, or a span such as `6m0s` or `2 minutes`. */
function momentOf(text: string, now: number): number {
  const spans = [...text.matchAll(SPAN)];
  if (spans.length === 0) return Date.parse(text);
  return spans.reduce((at, [, amount, unit = ""]) => at + Number(amount) * (UNIT_MS[unit] ?? 1), now);
}

/** The resets of the rate limits that the headers show as used up. Providers keep those for each model. */
const exhaustedUntil = (headers: Headers, now: number): number[] =>
  [...headers]
    .filter(([name, value]) => /ratelimit.*remaining/.test(name) && value === "0")
    .map(([name]) => momentOf(headers.get(name.replace("remaining", "reset")) ?? "", now));

/** When the provider says that it will take calls again. */
function statedReset({ headers, text }: Refused, limited: boolean, now: number): number | undefined {
  const after = headers.get("retry-after");
  const [, span = ""] = /(?:try again|retry) (?:in|after) ((?:[\d.]+ ?[a-z]+ ?)+)/.exec(text.toLowerCase()) ?? [];
  const [, day, time] = /regain access on ([\d-]+) at ([\d:]+) UTC/.exec(text) ?? [];
  const ofLimits = [
    Number(headers.get("anthropic-ratelimit-unified-reset")) * 1000,
    Number(complaintIn(text)?.resets_at) * 1000,
    Date.parse(`${day}T${time}Z`),
    Math.max(...exhaustedUntil(headers, now)),
  ];
  const reset = [
    now + Number(headers.get("retry-after-ms")),
    after === null ? now : /^[\d.]+$/.test(after) ? now + Number(after) * 1000 : Date.parse(after),
    ...(limited ? ofLimits : []),
    momentOf(span, now),
  ].find((at) => at > now && at < Number.MAX_SAFE_INTEGER);
  return reset && Math.ceil(reset);
}

/** Whether a limit or an overload leaves the provider's other models free. */
function isOfModel({ status, headers, text }: Refused, model: string, now: number): boolean {
  const window = headers.get("anthropic-ratelimit-unified-representative-claim");
  if (window && status === 429) return window.startsWith("seven_day_");
  if (headers.get("x-codex-active-limit")?.startsWith("codex_")) return true;
  const family = /opus|sonnet|haiku|fable/.exec(model)?.[0] ?? model;
  const names = [model, family, "this model", "selected model", "per model"];
  return (
    names.some((name) => text.toLowerCase().includes(name.toLowerCase())) || exhaustedUntil(headers, now).length > 0
  );
}

/** Tells whose fault a refusal is. It gives undefined for the request's own, which no wait would mend. */
export function faultOf(
  refused: Refused,
  { model, url }: { model: string; url: string },
  now: number,
): Fault | undefined {
  const { status, headers } = refused;
  const complaint = complaintIn(refused.text);
  const said = String(complaint?.message ?? "");
  // An error's other fields may quote the request or the model.
  const text = (complaint ? `${complaint.type} ${complaint.code} "${said}` : refused.text).slice(0, READ_LENGTH);
  const detail = `It answered ${status}${saidIn(refused.text)}.`;
  const lasting = (fix: string, ofModel?: boolean): Fault => ({
    reason: "outage",
    detail: `${detail} ${fix}`,
    lasting: true,
    ofModel,
  });
  const passing = (reason: Fault["reason"], more: Partial<Fault>): Fault => ({
    reason,
    detail,
    retryAt: statedReset(refused, reason === "quota", now),
    ofModel: isOfModel({ ...refused, text }, model, now),
    ...more,
  });

  if (status === 408 || status >= 500) {
    return passing("outage", { unexplained: ![503, 529].includes(status) && !OVERLOADED.test(text) });
  }
  if (TOO_LARGE.test(text)) return undefined;
  if (status === 402 || OUT_OF_CREDIT.test(text)) return passing("quota", { lasting: true });
  if (status === 429) {
    const windowIsSpent = headers.get("anthropic-ratelimit-unified-status") === "rejected";
    const hopeless = headers.get("x-should-retry") === "false" && !windowIsSpent && !headers.has("retry-after");
    return hopeless ? undefined : passing("quota", {});
  }
  if (NO_SUCH_MODEL.test(text)) return lasting("Check the agent's model.", true);
  if (ACCOUNT_CLOSED.test(text)) return lasting("Look at the account with the provider.");
  if (status === 401 || (status === 403 && BAD_KEY.test(text)) || BAD_GOOGLE_KEY.test(said)) {
    return lasting("Its key was refused: export a good one and restart the daemon.");
  }
  if (status < 400 || status === 405 || (status === 404 && (said === "" || NO_SUCH_ROUTE.test(said)))) {
    const { origin, pathname } = new URL(url);
    return lasting(
      `The address was ${origin}${pathname}. Check the provider's api and base_url, which often ends in /v1.`,
    );
  }
  return undefined;
}

/** An error inside a reply that began well, as the refusal that it amounts to. The reply's headers are not about it. */
export function refusalIn(text: string): Refused {
  const { type, code, status_code, message } = complaintIn(text) ?? {};
  const stated = [status_code, code].map(Number).find((status) => status >= 400 && status < 600);
  const named = STATUS_BY_TYPE.find(([pattern]) => pattern.test(`${code ?? type} ${type} ${message}`))?.[1];
  return { status: stated ?? named ?? 400, headers: new Headers(), text };
}
