import { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import type { Command } from "commander";
import { resolvePaths } from "../../../../ground/config/paths.ts";
import { verifyChain } from "../../../../ground/ledger/audit.ts";
import { explainDamage, requireWhole } from "../../../../ground/ledger/damage.ts";
import { Statements } from "../../../../ground/ledger/sql.ts";
import { ColibriError, hasCode } from "../../../../ground/protocol/errors.ts";
import { describeIssues } from "../../../../ground/protocol/issues.ts";
import { systemMethods } from "../../../../ground/protocol/methods/system.ts";
import type { Result } from "../../../../ground/protocol/methods.ts";
import { counted } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { call, gatewayOption, socketOption } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { green, red, show } from "../../output.ts";

/** With no daemon to ask, the ledger on this machine is read directly, unless another daemon was meant. */
async function verifyAnywhere(command: Command, head: string | undefined): Promise<Result<"audit.verify">> {
  try {
    return await call(command, "audit.verify", { head });
  } catch (error) {
    const { ledger } = resolvePaths();
    const isAnother = gatewayOption(command) || socketOption(command) || process.env.COLIBRI_DAEMON_SOCKET;
    if (!hasCode(error, "UNAVAILABLE") || isAnother || !existsSync(ledger)) throw error;
    const parsed = systemMethods["audit.verify"].params.safeParse({ head });
    if (!parsed.success) throw new ColibriError("INVALID_PARAMS", describeIssues(parsed.error));
    requireWhole(ledger);
    return verifyChain(new Statements(new Database(ledger, { readonly: true })), head).catch((fault: unknown) => {
      throw explainDamage(ledger, fault);
    });
  }
}

export function audit(command: Command): void {
  command
    .command("verify")
    .description("Check the hash chain and print its head. Keep the head somewhere else")
    .argument("[head]", "a head printed earlier, to detect a log that was cut or rewritten since")
    .addHelpText("after", examples("audit verify", 'audit verify "$(cat last-head)"'))
    .action(async (head: string | undefined) => {
      const verdict = await verifyAnywhere(command, head);
      if (!verdict.intact) process.exitCode = EXIT.failed;
      const erasure = verdict.erased ? ` Retention has removed the payloads up to event ${verdict.erased}.` : "";
      show(command, verdict, () =>
        verdict.intact
          ? `${green("Intact")}: ${counted(verdict.events, "event")}.${erasure}\nHead: ${verdict.head}`
          : `${red("Broken")}: ${verdict.problem}`,
      );
    });
}
