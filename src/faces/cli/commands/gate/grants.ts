import type { Command } from "commander";
import type { Grant } from "../../../../ground/protocol/methods/gate.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { formatDuration } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { table } from "../../layout.ts";
import { show } from "../../output.ts";

const holderOf = ({ taskId, repo = "" }: Grant): string => (taskId === undefined ? plain(repo) : `task ${taskId}`);
const endOf = ({ expiresAt }: Grant): string =>
  expiresAt === undefined ? "with the task" : `in ${formatDuration(expiresAt - Date.now())}`;

export const grantLine = (grant: Grant): string =>
  `${grant.id}: ${plain(grant.text)}, to ${holderOf(grant)}. It ends ${endOf(grant)}.`;

function render({ grants }: { grants: Grant[] }): string {
  const rows = grants.map((grant) => [grant.id, holderOf(grant), endOf(grant), plain(grant.text)]);
  return rows.length === 0 ? "No grant is in force." : table(["ID", "TO", "ENDS", "EFFECT"], rows);
}

export function grants(command: Command): void {
  command.addHelpText("after", examples("grants", "grants revoke m4xe"));
  command
    .command("list", { isDefault: true })
    .description("List the grants in force")
    .action(async () => show(command, await call(command, "grant.list"), render));
  command
    .command("revoke")
    .description("End a grant")
    .argument("<grant>", "its id, or a unique prefix")
    .action(async (id: string) =>
      show(
        command,
        await call(command, "grant.revoke", { id }),
        ({ grant }) => `Revoked ${grant.id}: ${plain(grant.text)}`,
      ),
    );
}
