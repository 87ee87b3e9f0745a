import type { Command } from "commander";
import { plainLines } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { dim, show } from "../../output.ts";
import { replay } from "../gate/replay.ts";
import { check } from "./check.ts";

function policy(command: Command): void {
  command
    .option("--schema", "print the schema that policy files are checked against")
    .addHelpText("after", examples("gate policy", "gate policy --schema"))
    .action(async (options: { schema?: boolean }) => {
      show(command, await call(command, "policy.get"), ({ hash, directory, files, schema }) => {
        if (options.schema) return schema;
        const texts = files.map(({ name, text }) => `${dim(plainLines(`// ${name}`))}\n${plainLines(text)}`);
        return [...texts, dim(plainLines(`// Policy ${hash}. Your own files go in ${directory}`))].join("\n");
      });
    });
}

export function gate(command: Command): void {
  check(command.command("check").description("Show how policy would judge a call, without running it"));
  replay(command.command("replay").description("Show what another policy would have done to recorded calls"));
  policy(command.command("policy").description("Print the policy in force"));
  command.addHelpText("after", examples("gate check 'rm -rf ~/build'", "gate replay draft.cedar", "gate policy"));
}
