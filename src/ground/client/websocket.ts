// It runs in a browser too.
import { ColibriError } from "../protocol/errors.ts";
import { MAX_FRAME_BYTES } from "../protocol/frames.ts";
import type { Params, Result } from "../protocol/methods.ts";
import { Client, type Dial } from "./client.ts";

const OPEN_DEADLINE_MS = 10_000;
const PING_MS = 10_000;
const MOST_UNANSWERED_PINGS = 3;

function explain(url: string, cause: string | undefined): string {
  const why = cause ? ` (${cause.replace(/^.* failed: /, "")})` : "";
  if (/certificate/i.test(why)) {
    return `The certificate at ${url} is not trusted${why}. Pin the right one with --fingerprint.`;
  }
  if (/WRONG_VERSION_NUMBER/.test(why)) {
    return `What answers at ${url} does not speak TLS. A gateway on loopback or in a tunnel is at ws://.`;
  }
  if (url.startsWith("ws:") && /Connection ended/.test(why)) {
    return `What answers at ${url} hung up. A gateway with TLS is at wss://.`;
  }
  return `No gateway answers at ${url}${why}. Is gateway.mode "local" there?`;
}

/** `open` makes the socket, where that takes more than its address. */
export function dialWebSocket(url: string, open: () => WebSocket = () => new WebSocket(url)): Dial {
  return (handler) =>
    new Promise((resolve, reject) => {
      const socket = open();
      const fail = (cause?: string): void => {
        clearTimeout(deadline);
        reject(new ColibriError("UNAVAILABLE", explain(url, cause)));
      };
      const deadline = setTimeout(() => {
        fail("timed out");
        socket.close();
      }, OPEN_DEADLINE_MS);
      socket.addEventListener("error", (event) => fail((event as { message?: string }).message));
      socket.addEventListener("message", ({ data }) => handler.receive(data));
      socket.addEventListener("close", () => {
        fail();
        handler.closed();
      });
      socket.addEventListener("open", () => {
        clearTimeout(deadline);
        resolve({ send: (frame) => send(socket, frame, handler.receive), close: () => socket.close() });
      });
    });
}

/** The gateway would close the connection without a word, and a `Link` would then send the frame again for ever. */
function send(socket: WebSocket, frame: string, receive: (frame: string) => void): void {
  if (frame.length * 3 <= MAX_FRAME_BYTES || new Blob([frame]).size <= MAX_FRAME_BYTES) {
    socket.send(frame);
  } else {
    const error = { code: "FRAME_TOO_LARGE", message: `A frame may take at most ${MAX_FRAME_BYTES} bytes.` };
    receive(JSON.stringify({ type: "res", id: JSON.parse(frame).id, ok: false, error }));
  }
}

/** Opens a connection to a gateway and authenticates it. */
export async function signIn(
  dial: Dial,
  credential: Params<"connect">,
): Promise<{ client: Client; welcome: Result<"connect"> }> {
  const client = await Client.open(dial);
  try {
    return { client, welcome: await client.call("connect", credential) };
  } catch (error) {
    client.close();
    throw error;
  }
}

/** A network that fails closes nothing, and a standard WebSocket can send no ping of its own. A refusal is an answer too. */
export function closeWhenSilent(client: Client): void {
  let unanswered = 0;
  const heard = (): void => {
    unanswered = 0;
  };
  const pings = setInterval(
    () => (unanswered++ < MOST_UNANSWERED_PINGS ? client.call("ping").then(heard, heard) : client.close()),
    PING_MS,
  );
  void client.closed.then(() => clearInterval(pings));
}
