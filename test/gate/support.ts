import { join } from "node:path";
import { withAgent } from "../support/chat-model.ts";
import { ROOT, startColibri } from "../support/colibri.ts";
import { onCleanup } from "../support/scratch.ts";
import { until } from "../support/until.ts";

export const startWithPi = (model, options) =>
  startColibri(withAgent(model, "pi", { command: [process.execPath, join(ROOT, "node_modules/.bin/pi")], ...options }));

/** Waits until this many approvals are open, and gives them. */
export function openApprovals(colibri, count = 1) {
  return until(async () => {
    const { approvals } = await colibri.call("approval.list");
    return approvals.length >= count && approvals;
  }, `${count} open approvals`);
}

/** Answers the oldest open approval, once there is one, and gives it. */
export async function answerNext(colibri, decision, more) {
  const [approval] = await openApprovals(colibri);
  await colibri.call("approval.decide", { id: approval.id, decision, ...more });
  return approval;
}

/** A task's decisions as `decision rule`, oldest first. */
export async function decisionsOf(colibri, task) {
  const { decisions } = await colibri.call("decision.list", { taskId: task.id });
  return decisions.reverse().map(({ decision, rule }) => `${decision} ${rule}`);
}

export async function parked(colibri, task, reason = "approval") {
  await colibri.reaches(task, { status: "waiting", reason });
  await until(async () => (await colibri.call("status")).sessions === 0, "the slot to be free");
}

export async function loggedEvents(colibri, name) {
  const events = [];
  await (await colibri.connect()).subscribe({ after: 0, events: [name] }, ({ payload }) => events.push(payload));
  return events;
}

/** A web server on this machine's loopback, which a sandbox can reach only through the proxy. */
export function website() {
  const requests = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const body = await request.bytes();
      requests.push({ url: request.url, headers: request.headers.toJSON() });
      return new Response(body.length > 0 ? body : "the page\n");
    },
  });
  onCleanup(() => server.stop(true));
  return { requests, port: server.port, url: `http://127.0.0.1:${server.port}` };
}

export const JEV_KEY = "made-up-jev-key";

/**
 * A scripted System One server. `script(body)` gives a Response, or for each question the label that gets 0.96, or its
 * probabilities. A question that it leaves out gets `proceed`, or else its first label.
 */
export function jevServer(script = () => ({}), settings = "") {
  const jev = { requests: [], script };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      if (new URL(request.url).pathname !== "/v1/systemone") return new Response("Not found", { status: 404 });
      if (request.headers.get("authorization") !== `Bearer ${JEV_KEY}`) {
        return Response.json({ detail: { error_type: "authentication_error", message: "Bad key" } }, { status: 401 });
      }
      const body = await request.json();
      jev.requests.push(body);
      const scripted = await jev.script(body);
      if (scripted instanceof Response) return scripted;
      const answers = Object.entries(body.questions).map(([id, { criteria }]) => {
        const labels = Object.keys(criteria);
        const given = scripted[id] ?? (id === "route" ? "proceed" : labels[0]);
        const spread = labels.map((label) => [
          label,
          label === given ? 0.96 : +(0.04 / (labels.length - 1)).toFixed(2),
        ]);
        const probabilities = typeof given === "string" ? Object.fromEntries(spread) : given;
        const choice = labels.toSorted((a, b) => probabilities[b] - probabilities[a])[0];
        return [id, { type: "choice", choice, confidence: 0.99, probabilities }];
      });
      return Response.json(
        { model: "jev-1.14.0", answers: Object.fromEntries(answers), usage: { input_tokens: 1000, output_tokens: 60 } },
        { headers: { "x-typesafe-request-id": `request-${jev.requests.length}` } },
      );
    },
  });
  onCleanup(() => server.stop(true));
  jev.config = `[jev]\nbase_url = "http://127.0.0.1:${server.port}"\napi_key_env = "JEV_KEY"\nretry_delay = "20ms"\n${settings}\n`;
  jev.start = (rest = "") => startColibri({ config: jev.config + rest, env: { JEV_KEY } });
  return jev;
}
