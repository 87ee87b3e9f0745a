import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { fenced } from "../../mcp/editor-context.ts";
import { Prompts } from "./approvals.ts";
import type { Thread } from "./thread.ts";
import { said } from "./updates.ts";

type Action = (thread: Thread) => Promise<void>;

const printed =
  (...args: string[]): Action =>
  async ({ panel }) => {
    const { stdout, stderr } = await panel.cli(args);
    await panel.show(said(fenced(stdout + stderr)));
  };

const COMMANDS: Record<string, [description: string, action: Action]> = {
  status: ["The daemon, its agents and budgets", printed("status")],
  tasks: ["The latest tasks", printed("list-tasks", "--limit", "20")],
  cost: ["What was spent in the last days", printed("cost")],
  report: ["What finished, failed or waits", printed("report")],
  approvals: [
    "Answer the open approvals of every task",
    async ({ panel }) => {
      const { approvals } = await panel.daemon.call("approval.list");
      await (approvals.length > 0 ? new Prompts(panel).match(approvals) : panel.show(said("No approval is open.")));
    },
  ],
  diff: [
    "The saved work of this thread's task",
    async ({ panel, follower }) => {
      const found = follower && (await panel.daemon.call("task.get", { id: follower.id }));
      await (found?.task.changes?.files ? follower?.showDiff(found.task) : panel.show(said("No work is saved yet.")));
    },
  ],
  follow: [
    "Watch this thread's task, without sending it anything",
    ({ panel, follower }) => follower?.follow() ?? panel.show(said("This thread has no task yet.")),
  ],
};

export const COMMANDS_UPDATE: SessionUpdate = {
  sessionUpdate: "available_commands_update",
  availableCommands: Object.entries(COMMANDS).map(([name, [description]]) => ({ name, description })),
};

/** A mistyped command must not become a task that costs money. A path such as `/src/app.ts` is no command. */
export function findCommand(typed: string): Action | undefined {
  const name = /^\/([a-z-]+)(\s|$)/i.exec(typed)?.[1];
  if (name === undefined) return undefined;
  const usage = `The commands are /${Object.keys(COMMANDS).join(", /")}, each with nothing after it. Nothing was submitted.`;
  const known = typed === `/${name}` && Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  return known?.[1] ?? (({ panel }) => panel.show(said(usage)));
}
