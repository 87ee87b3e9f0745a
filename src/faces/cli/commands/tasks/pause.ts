import type { Command } from "commander";
import type { Result } from "../../../../ground/protocol/methods.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { show } from "../../output.ts";
import { repository } from "../../parsers.ts";

const render = ({ pauses }: Result<"dispatch.pause">): string =>
  pauses.map(({ detail }) => plain(detail)).join("\n") || "Nothing is paused now.";

export function pause(command: Command): void {
  command
    .option("--repo <path>", "only this checkout or configured repository", repository)
    .option("--now", "also stop running agents, saving their work; they carry on at resume")
    .addHelpText("after", examples("pause", "pause --repo . --now"))
    .action(async ({ repo, now }: { repo?: string; now?: boolean }) =>
      show(command, await call(command, "dispatch.pause", { repo, now }), render),
    );
}

export function resume(command: Command): void {
  command
    .option("--repo <path>", "only this checkout or configured repository", repository)
    .addHelpText("after", examples("resume"))
    .action(async ({ repo }: { repo?: string }) =>
      show(command, await call(command, "dispatch.resume", { repo }), render),
    );
}
