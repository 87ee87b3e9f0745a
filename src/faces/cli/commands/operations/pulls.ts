import type { Command } from "commander";
import type { Pull } from "../../../../ground/protocol/methods/pulls.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { counted } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { bold, dim, print, printJson, wantsJson, yellow } from "../../output.ts";

function linesOf({ taskId, title, url, base, revision, rounds, problem }: Pull): string[] {
  return [
    `${bold(taskId)}  ${plain(title)}`,
    `    ${plain(url)}  ${dim(plain(`on ${base} · revision ${revision} · ${counted(rounds, "round")}`))}`,
    ...(problem ? [`    ${yellow(plain(problem))}`] : []),
  ];
}

export function pulls(command: Command): void {
  command
    .option("--refresh", "first look at the forges, for news of them and for labelled issues")
    .addHelpText("after", examples("pulls", "pulls --refresh"))
    .action(async ({ refresh }: { refresh?: boolean }) => {
      if (refresh) await call(command, "pull.refresh", {});
      const listed = await call(command, "pull.list", {});
      if (wantsJson(command)) return printJson(listed);
      print(listed.pulls.flatMap(linesOf).join("\n") || "No pull request is open. To open one: colibri land TASK --pr");
    });
}
