import { readFileSync, writeFileSync } from "node:fs";
import type { Body, Dialect } from "../../../ground/protocol/dialects/dialect.ts";
import { guessTokens } from "../../../ground/protocol/dialects/tally.ts";
import { inputOf, missingCache } from "../../../ground/protocol/tokens.ts";
import type { CallSize, Tokens } from "../../../ground/protocol/usage.ts";

/** The most that a provider counts for one image, and what it usually does. */
const IMAGE_TOKENS = { most: 50_000, usual: 1600 };
/** Only the model's context bounds a compressed document, or what a hosted tool reads. */
const CONTEXT_TOKENS = 1_050_000;
/** Providers put instructions of their own in front of a request. */
const PREAMBLE_TOKENS = 2000;
/** These read from the web without being given a tool for it. */
const SEARCHING_MODELS = /compound|sonar|search|:online$/;
const CACHE_LIFE_MS = 5 * 60_000;
const MOST_REMEMBERED = 16;

/** One message, tool or other field of a request. */
interface Part {
  digest: string;
  /** Upper bound on its tokens. */
  most: number;
  /** Its tokens if they are of the usual length. */
  usual: number;
}

/** A request whose input the provider has counted. */
interface Counted {
  setting: string;
  digests: string[];
  usual: number;
  input: number;
  /** When the provider last had it in its cache. */
  cachedAt: number;
}

export interface Size extends Required<CallSize> {
  /** The provider reads the input once and adds nothing, so its first count of the input is also its last. */
  isPlain: boolean;
  /** Takes note of the provider's count, for the calls that continue this conversation. */
  remember(tokens: Tokens): void;
}

const sum = (parts: Part[], measure: "most" | "usual"): number =>
  parts.reduce((total, part) => total + part[measure], 0);

/** Cache marks are left out of the digest, since harnesses move them along with each call. */
function partOf(field: string, value: unknown, marks: Set<unknown>): Part {
  let images = 0;
  let documents = 0;
  const text = JSON.stringify([field, value], (key, inner) => {
    // The model reads these as text, whatever they look like.
    if (key === "input" || key === "input_schema" || key === "parameters") return JSON.stringify(inner);
    if (key === "cache_control" && inner) return void marks.add(inner.ttl);
    const isAddress = /^(url|image_url|file_data)$/.test(key) && typeof inner === "string";
    const type = isAddress ? /^data:([^;,]*)/.exec(inner)?.[1] : inner?.type === "base64" && inner.media_type;
    if (!type) return inner;
    if (!/^image\//.test(type)) {
      documents++;
      return inner;
    }
    images++;
    return String(Bun.hash(isAddress ? inner : String(inner.data)));
  });
  const bytes = Buffer.byteLength(text);
  return {
    digest: Bun.hash(text).toString(36),
    most: bytes + images * IMAGE_TOKENS.most + documents * CONTEXT_TOKENS,
    usual: guessTokens(bytes) + images * IMAGE_TOKENS.usual,
  };
}

/** The parts that an earlier request did not have. */
function addedTo({ digests }: Counted, parts: Part[]): Part[] {
  const left = new Map<string, number>();
  for (const digest of digests) left.set(digest, (left.get(digest) ?? 0) + 1);
  return parts.filter(({ digest }) => {
    const copies = left.get(digest) ?? 0;
    left.set(digest, copies - 1);
    return copies <= 0;
  });
}

/**
 * Bounds the calls of one task. A request costs at most what the provider counted for an earlier one, plus a token for
 * each byte that is new. The counts are kept in a file, for the task's next attempt.
 */
export class Sizing {
  private counts: Counted[] = [];
  private readonly dialect: Dialect;
  private readonly file: string;

  constructor(dialect: Dialect, file: string) {
    this.dialect = dialect;
    this.file = file;
    try {
      this.counts = JSON.parse(readFileSync(file, "utf8"));
    } catch {
      // Without counts the bounds are only wider.
    }
  }

  of(body: Body, outputBound: number, now = Date.now()): Size {
    const { dialect } = this;
    const marks = new Set<unknown>(body.cache_control ? [(body.cache_control as Body).ttl] : []);
    const parts = Object.entries(body).flatMap(([field, value]) =>
      (Array.isArray(value) ? value : [value]).map((item) => partOf(field, item, marks)),
    );
    const cache = marks.has("1h") ? "hour" : marks.size > 0 || !dialect.cachesOnRequest ? "short" : "none";
    // These decide how much of a conversation the provider leaves out of its count. So may a later message.
    const setting = JSON.stringify([body.model, body.context_management, body.truncation, body.thinking]);
    const [base] = this.counts
      .filter((counted) => counted.setting === setting && counted.digests.length <= parts.length)
      .map((counted) => ({ counted, added: addedTo(counted, parts) }))
      .map((match) => ({ ...match, most: match.counted.input + sum(match.added, "most") }))
      .sort((a, b) => a.most - b.most);
    const most = Math.min(base?.most ?? Infinity, sum(parts, "most")) + PREAMBLE_TOKENS;
    const hosted = dialect.hostedPart(body) !== undefined || SEARCHING_MODELS.test(String(body.model));
    const runs = dialect.compacts(body) ? 2 : 1;
    const isPlain = !hosted && runs === 1;

    const usual = sum(parts, "usual");
    const kept = base ? usual - sum(base.added, "usual") : 0;
    const density = base ? base.counted.input / base.counted.usual : 1;
    const cacheRead = base && now - base.counted.cachedAt < CACHE_LIFE_MS ? Math.round(kept * density) : 0;
    const uncached = Math.min(most, Math.round(usual * density)) - Math.min(most, cacheRead);
    return {
      inputTokens: runs * (most + (hosted ? CONTEXT_TOKENS : 0)),
      outputTokens: runs * outputBound,
      cache,
      // A provider finishes a reply that is not streamed, and bills it, whether or not anyone waits.
      expected: {
        ...missingCache(dialect.cachesOnRequest ? cache : "none", uncached, body.stream ? 0 : outputBound),
        cacheRead,
      },
      isPlain,
      remember: (tokens) => {
        if (!isPlain) return;
        const continued = base && kept >= 0.9 * base.counted.usual && base.counted;
        const digests = parts.map(({ digest }) => digest);
        const cachedAt = tokens.cacheRead + tokens.cacheWrite > 0 ? now : 0;
        const others = this.counts.filter((counted) => counted !== continued);
        this.keep([{ setting, digests, usual, input: inputOf(tokens), cachedAt }, ...others]);
      },
    };
  }

  private keep(counts: Counted[]): void {
    this.counts = counts.slice(0, MOST_REMEMBERED);
    try {
      writeFileSync(this.file, JSON.stringify(this.counts));
    } catch {
      // A full disk must not cost a reply.
    }
  }
}
