import { dirname } from "node:path";
import { shellLine } from "../../../ground/host/shell-quoting.ts";
import { failure } from "../attempt.ts";
import { outputOf } from "../box.ts";
import { within } from "../waiting.ts";
import { type AgentCommand, agentCommand } from "./agent-command.ts";
import { asPlainPrompt, type Harness, type HarnessContext, type Launch, type TurnEnd, whyStopped } from "./harness.ts";
import { LIFELINE, type ZotTool } from "./hook/zot-extension.ts";
import { JsonProcess } from "./json-process.ts";
import { textOf, toolStart } from "./tool-summary.ts";
import { type Block, hasSession, ZotSession } from "./zot-session.ts";

const EXTENSION_WAIT_MS = 30_000;
/** What zot itself assumes of a local model that it does not know. */
const USUAL = { contextWindow: 32_768, maxTokens: 8192 };

type ZotEvent =
  | { type: "user_message" | "assistant_message"; content: Block[] }
  | { type: "tool_result"; id: string; is_error: boolean; content: Block[] }
  | { type: "turn_end"; stop: string; error?: string }
  | { type: "error"; message: string }
  | { type: "turn_start" | "done" };

/** Later releases start the servers in a repository's `.zot/mcp.json` without this flag. Earlier ones refuse it. */
async function withoutServers({ attempt, box }: HarnessContext, { argv, readOnly }: AgentCommand): Promise<string[]> {
  const child = box.start([...argv, "--no-mcp", "--version"], { readOnly, offline: true, signal: attempt.signal });
  const [, complaint] = await outputOf(child);
  return complaint.includes('unknown flag "--no-mcp"') ? [] : ["--no-mcp"];
}

/** The gate, which also offers Colibri's tools. Gives its directory. */
async function provideExtension({ box, mcpServers = [], listTools }: HarnessContext): Promise<string> {
  const url = mcpServers[0]?.url ?? "";
  const tools = ((await listTools?.()) ?? []).map(
    ({ name, description, inputSchema }): ZotTool => ({ name, description, schema: inputSchema, url }),
  );
  const argv = [box.places.self, "hook", "zot", box.provide("control", "zot/tools.json", JSON.stringify(tools))];
  box.provide("control", "zot/extension.json", JSON.stringify({ name: "colibri", exec: "./run", args: [] }));
  return dirname(box.provide("control", "zot/run", `#!/bin/sh\nexec ${shellLine(argv)}\n`, 0o755));
}

async function launchZot(context: HarnessContext): Promise<Launch> {
  const { attempt, box, meter } = context;
  const { model = "", provider, effort, instructions, listing, contextWindow, maxOutputTokens } = attempt.spec.agent;
  const command = agentCommand(context, "zot");
  const [extension, noServers] = await Promise.all([provideExtension(context), withoutServers(context, command)]);
  const [name, path] = provider?.api === "anthropic-messages" ? ["anthropic", ""] : ["ollama", "/v1"];
  // zot refuses a model of Anthropic's API that it has not heard of, and asks one to reason only if it is known to.
  const entry = {
    id: model,
    reasoning: effort !== undefined,
    contextWindow: contextWindow ?? listing?.contextWindow ?? USUAL.contextWindow,
    maxTokens: maxOutputTokens ?? listing?.maxTokens ?? USUAL.maxTokens,
  };
  const models = box.provide(
    "scratch",
    "zot/models.json",
    JSON.stringify({ providers: { [name]: { models: [entry] } } }),
  );
  const flags = [
    ...["--provider", name, "--model", model, "--base-url", `${meter?.origin}${path}`, "--api-key", meter?.key ?? ""],
    ...(effort ? ["--reasoning", effort] : []),
    ...(instructions ? ["--append-system-prompt", instructions] : []),
    // Discovery would start a repository's own extensions.
    ...["--no-ext", "--ext", extension, ...noServers],
    // A reviewer's workspace holds its author's files, which must not instruct it.
    ...(context.attempt.spec.review ? ["--no-skill"] : []),
  ];
  return { argv: [...command.argv, ...flags], env: { ZOT_HOME: dirname(models) }, readOnly: command.readOnly };
}

/** Follows one turn's events. `end` is set once zot has said that the turn is over. */
class Turn {
  end?: TurnEnd;
  private last: TurnEnd = { ok: false, reason: "agent_error", detail: "zot ended its turn without asking the model." };
  private readonly emit: HarnessContext["emit"];
  private readonly session: ZotSession;

  constructor({ emit }: HarnessContext, session: ZotSession) {
    this.emit = emit;
    this.session = session;
  }

  readonly receive = (event: ZotEvent): void => {
    const { emit, session } = this;
    switch (event.type) {
      case "user_message":
        session.add("user", event.content);
        break;
      case "assistant_message":
        if (textOf(event.content) !== "") emit({ type: "message", text: textOf(event.content) });
        for (const { type, id = "", name = "", args } of event.content) {
          if (type === "tool_call") emit(toolStart(id, name, args));
        }
        session.add("assistant", event.content);
        break;
      case "tool_result":
        emit({ type: "tool_end", callId: event.id, failed: event.is_error, output: textOf(event.content) });
        session.addResult(event.id, event.content, event.is_error);
        break;
      case "turn_start":
        session.flush();
        break;
      // It closes one call of the model.
      case "turn_end": {
        const detail = event.error ?? whyStopped(event.stop);
        this.last = /^end(_turn)?$/.test(event.stop) ? { ok: true } : { ok: false, reason: "model_error", detail };
        break;
      }
      case "error":
        this.end = { ok: false, reason: "model_error", detail: event.message };
        break;
      case "done":
        this.end ??= this.last;
        break;
    }
  };
}

/**
 * `zot --json`, which is one process a turn: in most releases its RPC mode can load no session. zot runs every tool
 * unasked if the gate's extension fails to load or dies, so it is given no prompt before the extension is up, and is
 * killed the moment that it is gone.
 */
export const zot: Harness = {
  canResume: hasSession,
  readsRuleFiles: true,

  async open(context) {
    const { attempt, box } = context;
    const { argv, ...options } = await launchZot(context);
    const session = new ZotSession(context);
    /** The turn in progress, which the first connection belongs to. */
    let current: { isUp: PromiseWithResolvers<true>; kill(): void; socket?: object } | undefined;
    const lifeline = Bun.listen({
      unix: box.socketPath(LIFELINE),
      socket: {
        data() {},
        open(socket) {
          if (current) current.socket ??= socket;
          current?.isUp.resolve(true);
        },
        close: (socket) => (current?.socket === socket ? current.kill() : undefined),
      },
    });
    const ungated = (detail: string): TurnEnd => {
      attempt.interrupt(failure("ungated", detail).outcome);
      return { ok: false, reason: "agent_error", detail };
    };

    return {
      async turn(prompt) {
        const turn = new Turn(context, session);
        const child = new JsonProcess(
          context,
          [...argv, "--json", "--session", session.beginTurn()],
          options,
          turn.receive,
        );
        current = { isUp: Promise.withResolvers(), kill: () => child.kill() };
        const isUp = (await within(EXTENSION_WAIT_MS, Promise.race([current.isUp.promise, child.ended]))) === true;
        if (isUp) child.sendAll(asPlainPrompt(prompt));
        else child.kill();
        const { detail } = await child.ended;
        current = undefined;
        session.flush();
        if (!isUp) return ungated(`zot did not load the gate's extension, so it was given no work. ${detail}`);
        if (!turn.end) return ungated(`zot or its gate extension ended, so the attempt was stopped. ${detail}`);
        // zot saves before it ends its extension, unless it was stopped.
        if (!attempt.signal.aborted) session.adopt();
        return turn.end;
      },
      close: async () => lifeline.stop(true),
    };
  },
};
