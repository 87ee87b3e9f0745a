import { dirname, join } from "node:path";
import { askBy } from "./ask.ts";

/** zot runs the tool if five seconds pass without an answer. */
const DEADLINE_MS = 4000;

/** The runner's socket that the extension holds open for as long as it lives. */
export const LIFELINE = "zot-gate";

type FromZot =
  | { type: "hello_ack" | "shutdown" }
  | { type: "event_intercept"; id: string; tool_id: string; tool_name: string; tool_args: Record<string, unknown> };

const send = (message: object): void => console.log("%s", JSON.stringify(message));

/** The gate as a zot extension, which zot starts once and speaks to on its standard streams. */
export async function serveZot(): Promise<number> {
  send({ type: "hello", name: "colibri", version: "1", capabilities: [] });
  for await (const line of console) {
    const message: FromZot | undefined = line === "" ? undefined : JSON.parse(line);
    if (message?.type === "hello_ack") {
      send({ type: "subscribe", events: [], intercept: ["tool_call"] });
      send({ type: "ready" });
      const unix = join(dirname(process.env.COLIBRI_DAEMON_SOCKET ?? ""), `${LIFELINE}.sock`);
      await Bun.connect({ unix, socket: { data() {} } });
    } else if (message?.type === "event_intercept") {
      const { id, tool_id, tool_name, tool_args } = message;
      void askBy(DEADLINE_MS, { callId: tool_id, tool: tool_name, input: tool_args }).then(({ allow, reason }) =>
        send({ type: "event_intercept_response", id, block: !allow, reason }),
      );
    } else if (message?.type === "shutdown") {
      send({ type: "shutdown_ack" });
      break;
    }
  }
  return 0;
}
