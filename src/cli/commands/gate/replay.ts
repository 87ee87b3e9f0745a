import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { ColibriError } from "../../../protocol/errors.ts";
import type { PolicyFile } from "../../../protocol/methods/policy.ts";
import type { Result } from "../../../protocol/methods.ts";
import { plain } from "../../../protocol/plain-text.ts";
import { counted } from "../../../protocol/wording.ts";
import { type Define, examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { table } from "../../layout.ts";
import { show } from "../../output.ts";
import { integer, repeated } from "../../parsers.ts";
import { callCell, decisionCell } from "./decisions.ts";

function filesAt(path: string): PolicyFile[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new ColibriError("NOT_FOUND", `There is no file or directory at ${path}.`);
  if (!stats.isDirectory()) return [{ name: basename(path), text: new TextDecoder().decode(readFileSync(path)) }];
  const names = readdirSync(path).filter((name) => /^[^.].*\.cedar$/.test(name));
  return names.sort().flatMap((name) => filesAt(join(path, name)));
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
    .argument("[policy...]", "Cedar files or directories to use in place of yours; the policy in force otherwise")
    .option("--allow-host <host>", "as if this were in allow_hosts too (repeatable)", repeated)
    .option("--task <id>", "only this task's calls")
    .option("--limit <count>", "how many of the newest calls (default: 10000)", integer)
    .addHelpText("after", examples("gate replay draft.cedar", "gate replay --allow-host docs.example.com"))
    .action(async (paths: string[], options: { allowHost?: string[]; task?: string; limit?: number }) => {
      const { allowHost, task, limit } = options;
      const files = paths.length === 0 ? undefined : paths.flatMap(filesAt);
      show(command, await call(command, "gate.replay", { files, allowHosts: allowHost, taskId: task, limit }), render);
    });
};
