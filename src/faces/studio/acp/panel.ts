import type { AgentContext, RequestPermissionRequest, SessionUpdate } from "@agentclientprotocol/sdk";
import type { Calls } from "../../../ground/client/client.ts";
import { Link } from "../../../ground/client/link.ts";
import type { RunResult } from "../../../ground/host/run.ts";
import { type Connect, narrowed, singleCalls } from "../../mcp/narrowed.ts";

/** How the panel reaches Colibri. */
export interface PanelAccess {
  connect: Connect;
  /** Runs the CLI against the same daemon. */
  cli(args: string[]): Promise<RunResult>;
}

/** The two ends of one thread: its place in the editor, and the daemon. */
export class Panel {
  /** Fails at once while the daemon is down. */
  readonly daemon: Calls;
  /** Waits while the daemon is down. */
  readonly patient: Link;
  readonly cli: PanelAccess["cli"];
  private readonly editor: AgentContext;
  private readonly sessionId: string;

  constructor(access: PanelAccess, editor: AgentContext, sessionId: string) {
    const connect = narrowed(access.connect, ["read", "write", "approve"]);
    this.daemon = singleCalls(connect);
    this.patient = new Link(connect);
    this.cli = access.cli;
    this.editor = editor;
    this.sessionId = sessionId;
  }

  /** Ends whatever is being followed. */
  close(): void {
    this.patient.close();
  }

  /** It never throws: an editor that has gone ends this process. */
  show(update: SessionUpdate): Promise<void> {
    return this.editor.notify("session/update", { sessionId: this.sessionId, update }).catch(() => {});
  }

  /** Gives the id of the option that the user chose, if any. */
  async choose(
    question: Omit<RequestPermissionRequest, "sessionId">,
    cancellationSignal: AbortSignal,
  ): Promise<string | undefined> {
    const params = { ...question, sessionId: this.sessionId };
    const reply = await this.editor
      .request("session/request_permission", params, { cancellationSignal })
      .catch(() => {});
    return reply?.outcome.outcome === "selected" ? reply.outcome.optionId : undefined;
  }
}
