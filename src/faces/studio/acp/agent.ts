import { resolve } from "node:path";
import { Writable } from "node:stream";
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from "@agentclientprotocol/sdk";
import { VERSION } from "../../../ground/host/self.ts";
import { ColibriError, messageOf } from "../../../ground/protocol/errors.ts";
import { narrowed, singleCalls } from "../../mcp/narrowed.ts";
import { COMMANDS_UPDATE } from "./commands.ts";
import { Panel, type PanelAccess } from "./panel.ts";
import { Thread } from "./thread.ts";

const INTERNAL_ERROR = -32603;
const PAGE_LENGTH = 50;
/** Zed ignores commands that are announced before it has drawn the thread, and does not say when it has. */
const DRAWING_MS = 500;
const KEY_PREFIX = "acp:";

/** Keys sort by directory and then by time, so a project's threads are one range of the index, in order. */
const prefixFor = (cwd: string): string => `${KEY_PREFIX}${Bun.SHA256.hash(resolve(cwd), "hex").slice(0, 16)}:`;

/** The SDK would send any other error as "Internal error", and the editor shows only the message. */
function explained<Context, Reply>(
  handler: (context: Context) => Promise<Reply>,
): (context: Context) => Promise<Reply> {
  return (context) =>
    handler(context).catch((error: unknown) => {
      throw error instanceof RequestError ? error : new RequestError(INTERNAL_ERROR, messageOf(error));
    });
}

/** Serves the Agent Client Protocol on the standard streams, until the input closes. Tasks outlive it. */
export async function serveAcp(access: PanelAccess): Promise<void> {
  const threads = new Map<string, Thread>();
  const threadOf = ({ sessionId }: { sessionId: string }): Thread => {
    const thread = threads.get(sessionId);
    if (!thread) throw new ColibriError("NOT_FOUND", `There is no open thread ${sessionId}.`);
    return thread;
  };
  const open = async (sessionId: string, cwd: string) => {
    const panel = new Panel(access, connection.client, sessionId);
    const thread = new Thread(panel, sessionId, cwd);
    await thread.load();
    const configOptions = await thread.options();
    threads.get(sessionId)?.panel.close();
    threads.set(sessionId, thread);
    setTimeout(() => panel.show(COMMANDS_UPDATE), DRAWING_MS);
    return { sessionId, configOptions };
  };

  const connection = agent({ name: "colibri" })
    .onRequest("initialize", () => ({
      protocolVersion: PROTOCOL_VERSION,
      agentInfo: { name: "colibri", title: "Colibri", version: VERSION },
      agentCapabilities: {
        loadSession: true,
        promptCapabilities: { embeddedContext: true },
        sessionCapabilities: { list: {} },
      },
    }))
    .onRequest(
      "session/new",
      explained(({ params: { cwd } }) => open(prefixFor(cwd) + Bun.randomUUIDv7(), cwd)),
    )
    .onRequest(
      "session/load",
      explained(async ({ params: { sessionId, cwd } }) => {
        if (!sessionId.startsWith(KEY_PREFIX)) throw RequestError.resourceNotFound(sessionId);
        return { configOptions: (await open(sessionId, cwd)).configOptions };
      }),
    )
    .onRequest(
      "session/list",
      explained(async ({ params: { cwd, cursor } }) => {
        const page = { prefix: cwd ? prefixFor(cwd) : KEY_PREFIX, before: cursor ?? undefined, limit: PAGE_LENGTH };
        const { tasks } = await singleCalls(narrowed(access.connect, ["read"])).call("task.keyed", page);
        const sessions = tasks.map(({ key, title, repo, updatedAt }) => ({
          sessionId: key,
          cwd: cwd ?? repo ?? "/",
          title,
          updatedAt: new Date(updatedAt).toISOString(),
        }));
        return { sessions, nextCursor: tasks[PAGE_LENGTH - 1]?.key };
      }),
    )
    .onRequest(
      "session/set_config_option",
      explained(async ({ params }) => {
        threadOf(params).chooseAgent(String(params.value));
        return { configOptions: await threadOf(params).options() };
      }),
    )
    .onRequest(
      "session/prompt",
      explained(async ({ params }) => ({ stopReason: await threadOf(params).prompt(params.prompt) })),
    )
    .onNotification("session/cancel", ({ params }) => threads.get(params.sessionId)?.cancel())
    .connect(ndJsonStream(Writable.toWeb(process.stdout), Bun.stdin.stream()));
  await connection.closed;
}
