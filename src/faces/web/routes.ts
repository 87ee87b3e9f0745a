import page from "./page/main.tsx?page";

/** Nothing but the gateway's own files and its WebSocket, and no way to turn text into markup. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const HTML = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, viewport-fit=cover">
<meta name="color-scheme" content="light dark">
<title>Colibri</title>
<link rel="icon" href="icon.svg">
<link rel="stylesheet" href="dashboard.css">
<script src="dashboard.js" defer></script>
<noscript>The dashboard needs JavaScript.</noscript>
</html>`;

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<rect width="32" height="32" rx="8" fill="#0d7d72"/>
<path d="M6 5l10 10-4 5z" fill="#9be5d9"/>
<path d="M8 27l6-8 5-7.5a2.6 2.6 0 0 1 4-.4L29 11l-5.5 2.4C23 19 19 22 14 23z" fill="#fff"/>
</svg>`;

const FILES = new Map(
  Object.entries({
    "/": { type: "text/html", text: HTML },
    "/icon.svg": { type: "image/svg+xml", text: ICON },
    "/dashboard.css": { type: "text/css", text: page.style },
    "/dashboard.js": { type: "text/javascript", text: page.script },
  }).map(([path, file]) => [path, { ...file, gzipped: Bun.gzipSync(file.text), etag: `W/"${Bun.hash(file.text)}"` }]),
);

/** The dashboard's files. They are public, and hold no data: all of that comes over the WebSocket after sign-in. */
export function servePage({ url, headers: asked }: Request): Response | undefined {
  const file = FILES.get(new URL(url).pathname);
  if (!file) return undefined;
  const headers = {
    "content-type": `${file.type}; charset=utf-8`,
    "content-security-policy": POLICY,
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
    vary: "accept-encoding",
    etag: file.etag,
  };
  if (asked.get("if-none-match") === file.etag) return new Response(null, { status: 304, headers });
  if (!asked.get("accept-encoding")?.includes("gzip")) return new Response(file.text, { headers });
  return new Response(file.gzipped, { headers: { ...headers, "content-encoding": "gzip" } });
}
