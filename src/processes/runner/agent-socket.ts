import type { Link } from "../../ground/client/link.ts";
import { serveLines } from "../../ground/host/line-server.ts";
import { ColibriError, toWireError } from "../../ground/protocol/errors.ts";
import { parseRequest, type RequestFrame, type ResponseFrame } from "../../ground/protocol/frames.ts";
import type { Attempt } from "./attempt.ts";
import type { Box } from "./box.ts";

const MOST_UNANSWERED = 64;

/** Serves a method in the runner. `forward` passes a request on to the daemon, with the agent's scope. */
export type Interceptor = (params: unknown, forward: (params: unknown) => Promise<unknown>) => Promise<unknown>;

/**
 * The one socket in the sandbox that leads to the daemon. Requests travel on a link that has only the agent's scope,
 * so it is the daemon that decides what an agent may do. They wait while the daemon is away.
 */
export function serveAgentSocket(attempt: Attempt, box: Box, interceptors = new Map<string, Interceptor>()): void {
  let link: Link | undefined;
  let unanswered = 0;

  const serve = async ({ id, method, params }: RequestFrame): Promise<ResponseFrame> => {
    const forward = (sent: unknown): Promise<unknown> => {
      link ??= attempt.openAgentLink();
      return link.request(method, sent);
    };
    try {
      if (++unanswered > MOST_UNANSWERED) throw new ColibriError("LIMIT_EXCEEDED", "Too many requests are unanswered.");
      const intercept = interceptors.get(method);
      return { type: "res", id, ok: true, payload: await (intercept ? intercept(params, forward) : forward(params)) };
    } catch (error) {
      return { type: "res", id, ok: false, error: toWireError(error) };
    } finally {
      unanswered--;
    }
  };

  serveLines(box.socketPath("agent"), (peer) => {
    const due = new Set<Promise<void>>();
    const reply = (frame: ResponseFrame): void => peer.send(JSON.stringify(frame));
    return {
      receive(text) {
        const parsed = parseRequest(text);
        if ("error" in parsed)
          return reply({ type: "res", id: parsed.id, ok: false, error: toWireError(parsed.error) });
        const answer: Promise<void> = serve(parsed.request)
          .then(reply)
          .finally(() => due.delete(answer));
        due.add(answer);
      },
      ended: () => void Promise.all(due).then(() => peer.close()),
      closed() {},
    };
  });
}
