import { createHmac } from "node:crypto";
import type { Config } from "../../ground/config/schema.ts";
import type { Clock } from "../../ground/host/clock.ts";
import { ownEnv } from "../../ground/host/self.ts";
import { clipStart } from "../../ground/protocol/clip.ts";
import type { Notice, NoticeKind } from "../../ground/protocol/notice.ts";

const WEBHOOK_TIMEOUT_MS = 15_000;
const COMMAND_TIMEOUT_MS = 30_000;
const LAST_WORDS_MS = 200;
const SAID_LENGTH = 300;
const ENCODED_SECRET = "whsec_";

/** Somewhere that notices go. `send` throws when the notice did not get there, and it is then tried again. */
export interface Destination {
  name: string;
  kinds: NoticeKind[];
  send(notice: Notice): Promise<void>;
}

/** The specification's libraries decode any secret from Base64. One with no prefix may also be meant as it is. */
function keysOf(secret: string): (string | Buffer)[] {
  if (secret.startsWith(ENCODED_SECRET)) return [Buffer.from(secret.slice(ENCODED_SECRET.length), "base64")];
  return /^[A-Za-z0-9+/]+={0,2}$/.test(secret) ? [secret, Buffer.from(secret, "base64")] : [secret];
}

/** Signed as the Standard Webhooks specification says, so that its libraries can verify it. */
async function post(url: string, secretEnv: string, notice: Notice, now: number): Promise<void> {
  const secret = process.env[secretEnv];
  if (!secret) throw new Error(`${secretEnv} is not set in the daemon's environment.`);
  const body = JSON.stringify(notice);
  const timestamp = String(Math.floor(now / 1000));
  const sign = (key: string | Buffer): string =>
    `v1,${createHmac("sha256", key).update(`${notice.id}.${timestamp}.${body}`).digest("base64")}`;
  const response = await fetch(url, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "webhook-id": notice.id,
      "webhook-timestamp": timestamp,
      "webhook-signature": keysOf(secret).map(sign).join(" "),
    },
    body,
    redirect: "manual",
    signal: AbortSignal.timeout(WEBHOOK_TIMEOUT_MS),
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`The webhook answered ${response.status}.`);
}

/** Only its exit is awaited: a child that it leaves behind would hold a pipe open. */
async function runCommand(argv: string[], notice: Notice): Promise<void> {
  const child = Bun.spawn(argv, {
    env: {
      ...ownEnv(),
      COLIBRI_NOTICE_KIND: notice.kind,
      COLIBRI_NOTICE_TEXT: notice.text,
      COLIBRI_NOTICE_TASK: notice.taskId ?? "",
    },
    stdio: [Buffer.from(`${JSON.stringify(notice)}\n`), "ignore", "pipe"],
    timeout: COMMAND_TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  let said = "";
  const listen = async (): Promise<void> => {
    for await (const text of child.stderr.pipeThrough(new TextDecoderStream()))
      said = clipStart(said + text, SAID_LENGTH);
  };
  const heard = listen();
  const exitCode = await child.exited;
  if (exitCode === 0) return;
  await Promise.race([heard, Bun.sleep(LAST_WORDS_MS)]);
  throw new Error(`${argv[0]} exited with code ${exitCode}. ${said}`.trim());
}

export function configuredDestinations(config: Config, clock: Clock): Destination[] {
  return Object.entries(config.notify).map(([name, { url = "", secret_env: secretEnv = "", command, on }]) => ({
    name,
    kinds: on,
    send: (notice) => (command ? runCommand(command, notice) : post(url, secretEnv, notice, clock.now())),
  }));
}
