import { mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { dirname } from "node:path";
import { z } from "zod";
import { onCleanup } from "../support/scratch.ts";

const RING = 512;
const DELIVERY_MS = 100;
const SESSION_EVENTS =
  /^(workspace\.(created|updated|closed|renamed|focused)|tab\.(created|closed)|layout\.updated|pane\.(created|updated|closed|focused|moved|exited|agent_detected))$/;

const OfPane = z.object({ pane_id: z.string() });
const PARAMS = {
  "session.snapshot": z.object({}),
  "workspace.create": z.object({ label: z.string().optional() }),
  "layout.apply": z.object({ root: z.object({ type: z.literal("pane"), command: z.array(z.string()) }) }),
  "pane.get": OfPane,
  "pane.process_info": OfPane,
  "pane.read": OfPane.extend({ source: z.enum(["visible", "recent", "recent_unwrapped", "detection"]) }),
  "pane.send_input": OfPane.extend({ text: z.string().optional(), keys: z.array(z.string()).optional() }),
  "pane.report_agent": OfPane.extend({
    source: z.string().regex(/^[\w:.-]{1,80}$/),
    agent: z.string(),
    state: z.enum(["idle", "working", "blocked", "unknown"]),
  }),
  "events.subscribe": z.object({
    subscriptions: z.array(
      z.union([
        z.object({ type: z.string().regex(SESSION_EVENTS) }),
        OfPane.extend({ type: z.literal("pane.agent_status_changed") }),
      ]),
    ),
  }),
};

/**
 * A stand-in for where herdr cannot be installed, and for a herdr that hangs. It has 0.8.2's
 * habits: one request a connection, an empty id for a bad request, a subscription
 * that ends at any further byte or a half-close, replayed and rationed events with no order, no status subscription for
 * all panes, and stale reports that succeed and do nothing. It really runs the commands of a layout.
 */
export class StandIn {
  workspaces = [];
  tabs = [];
  panes = [];
  requests = [];
  /** Methods that are taken and never answered. */
  hangs = new Set();
  #ring = [];
  #subscriptions = new Set();
  #sockets = new Set();
  #count = 0;

  constructor(path) {
    this.path = path;
    onCleanup(() => this.stop());
  }

  async start() {
    mkdirSync(dirname(this.path), { recursive: true });
    this.server = createServer((socket) => this.#accept(socket));
    await new Promise((resolve) => this.server.listen(this.path, resolve));
    this.timer = setInterval(() => {
      for (const { socket, due } of this.#subscriptions)
        if (due.length > 0) socket.write(`${JSON.stringify(due.shift())}\n`);
    }, DELIVERY_MS);
    return this;
  }

  async stop() {
    clearInterval(this.timer);
    for (const { child } of this.panes) child?.kill();
    for (const socket of this.#sockets) socket.destroy();
    await new Promise((resolve) => (this.server ? this.server.close(resolve) : resolve()));
  }

  addPane(fields = {}, workspace_id = "w1") {
    const n = ++this.#count;
    const ids = { pane_id: `${workspace_id}:p${n}`, tab_id: `${workspace_id}:t${n}`, terminal_id: crypto.randomUUID() };
    const pane = { ...ids, workspace_id, agent_status: "unknown", screen: "", typed: [], seqs: {}, ...fields };
    this.tabs.push({ tab_id: ids.tab_id, workspace_id, label: fields.tab_label ?? String(n) });
    this.panes.push(pane);
    this.#publish("pane.created", pane);
    return pane;
  }

  setStatus(pane, agent_status) {
    pane.agent_status = agent_status;
    for (const { type, pane_id, due } of this.#subscriptions) {
      if (pane_id === pane.pane_id) due.push({ event: type, data: { pane_id, agent_status } });
    }
  }

  removePane(pane) {
    pane.child?.kill();
    this.panes = this.panes.filter((other) => other !== pane);
    this.#publish("pane.exited", pane);
  }

  #publish(type, { pane_id }) {
    const event = { event: type.replace(".", "_"), data: { type: type.replace(".", "_"), pane_id } };
    this.#ring = [...this.#ring, { type, event }].slice(-RING);
    for (const subscription of this.#subscriptions) if (subscription.type === type) subscription.due.push(event);
  }

  #accept(socket) {
    let text = "";
    this.#sockets.add(socket.on("error", () => {}));
    socket.on("close", () => {
      for (const one of this.#subscriptions) if (one.socket === socket) this.#subscriptions.delete(one);
    });
    socket.setEncoding("utf8").on("data", (chunk) => {
      if (text.includes("\n")) return socket.destroy();
      text += chunk;
      if (!text.includes("\n")) return;
      const { id, method, params } = JSON.parse(text);
      this.requests.push({ method, params });
      if (this.hangs.has(method)) return;
      const reply = this.#answer(id, method, params, socket);
      socket[reply.result?.type === "subscription_started" ? "write" : "end"](`${JSON.stringify(reply)}\n`);
    });
  }

  #answer(id, method, params, socket) {
    if (typeof id !== "string" || !PARAMS[method]?.safeParse(params).success) {
      return { id: "", error: { code: "invalid_request", message: "invalid request" } };
    }
    const find = (id) => this.panes.find(({ pane_id }) => pane_id === id);
    if ([params, ...(params.subscriptions ?? [])].some(({ pane_id }) => pane_id && !find(pane_id))) {
      return { id, error: { code: "pane_not_found", message: "no such pane" } };
    }
    return { id, result: this.#serve(method, params, find(params.pane_id), socket) };
  }

  #serve(method, params, pane, socket) {
    const shown = ({ screen, typed, seqs, child, name, tab_label, message, ...record }) => record;
    switch (method) {
      case "session.snapshot": {
        const agents = this.panes.filter(({ agent }) => agent).map((one) => ({ ...shown(one), name: one.name }));
        const { workspaces, tabs } = this;
        return {
          type: "session_snapshot",
          snapshot: { protocol: 20, workspaces, tabs, panes: this.panes.map(shown), agents },
        };
      }
      case "workspace.create": {
        const workspace = { workspace_id: `w${this.workspaces.length + 2}`, label: params.label };
        this.workspaces.push(workspace);
        return { type: "workspace_created", workspace, root_pane: shown(this.addPane({}, workspace.workspace_id)) };
      }
      case "layout.apply": {
        const child = Bun.spawn(params.root.command, { env: {} });
        const made = this.addPane({ child, tab_label: params.tab_label }, params.workspace_id);
        void (async () => {
          for await (const chunk of child.stdout) made.screen += Buffer.from(chunk);
          this.removePane(made);
        })();
        return { type: "layout_apply", layout: { tab_id: made.tab_id, focused_pane_id: made.pane_id } };
      }
      case "pane.get":
        return { type: "pane_info", pane: shown(pane) };
      case "pane.process_info": {
        const foreground = pane.agent && !pane.hasLeft ? { pid: 2, name: pane.agent } : { pid: 1, name: "bash" };
        return { type: "pane_process_info", process_info: { shell_pid: 1, foreground_processes: [foreground] } };
      }
      case "pane.read":
        return {
          type: "pane_read",
          read: {
            text: pane.screen
              .split("\n")
              .slice(-(params.lines ?? 80))
              .join("\n"),
          },
        };
      case "pane.send_input":
        pane.typed.push(...(params.text ? [params.text] : []), ...(params.keys ?? []).map((key) => `<${key}>`));
        pane.screen += `\n${params.text ?? ""}`;
        return { type: "ok" };
      case "pane.report_agent":
        if (params.seq > (pane.seqs[params.source] ?? -1)) {
          Object.assign(pane, { agent: params.agent, message: params.message }).seqs[params.source] = params.seq;
          this.setStatus(pane, params.state);
        }
        return { type: "ok" };
      case "events.subscribe":
        for (const { type, pane_id } of params.subscriptions) {
          const due = this.#ring.filter((old) => old.type === type).map(({ event }) => event);
          this.#subscriptions.add({ type, pane_id, socket, due });
        }
        return { type: "subscription_started" };
    }
  }
}

/** A herdr at its usual place in a daemon's scratch home. */
export const herdrFor = (colibri) => new StandIn(`${colibri.env.HOME}/.config/herdr/herdr.sock`);
