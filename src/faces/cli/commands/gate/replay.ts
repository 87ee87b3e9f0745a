import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import type { PolicyFile } from "../../../../ground/protocol/methods/policy.ts";
import type { Result } from "../../../../ground/protocol/methods.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { counted } from "../../../../ground/protocol/wording.ts";
import { type Define, examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { table } from "../../layout.ts";
import { show } from "../../output.ts";
import { integer, repeated } from "../../parsers.ts";
import { callCell, decisionCell } from "./decisions.ts";

function readPolicy(path: string): PolicyFile {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile())
    throw new ColibriError("NOT_FOUND", `There is no file at ${path}.`);
  return { name: basename(path), text: new TextDecoder().decode(readFileSync(path)) };
}

function render({ replayed, changed, changes }: Result<"gate.replay">): string {
  const total = `${counted(replayed, "call")} replayed: ${changed || "none"} would be decided differently.`;
  const rows = changes.map((change) => {
    const { count, before, after } = change;
    return [String(count), decisionCell(before), decisionCell(after.decision), plain(after.rule), callCell(change)];
  });
  return changed === 0 ? total : `${table(["CALLS", "WAS", "WOULD BE", "RULE", "CALL"], rows)}\n\n${total}`;
}

export const replay: Define = (command) => {
  command
    .argument("[policy...]", "Cedar files to use in place of yours; the policy in force otherwise")
    .option("--allow-host <host>", "as if this were in allow_hosts too (repeatable)", repeated)
    .option("--task <id>", "only this task's calls")
    .option("--limit <count>", "how many of the newest calls (default: 10000)", integer)
    .addHelpText("after", examples("gate replay draft.cedar", "gate replay --allow-host docs.example.com"))
    .action(async (paths: string[], options: { allowHost?: string[]; task?: string; limit?: number }) => {
      const { allowHost, task, limit } = options;
      const files = paths.length === 0 ? undefined : paths.map(readPolicy);
      show(command, await call(command, "gate.replay", { files, allowHosts: allowHost, taskId: task, limit }), render);
    });
};
