import type { Command } from "commander";
import type { Token } from "../../../../ground/protocol/methods/gateway.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { OPERATOR_SCOPES } from "../../../../ground/protocol/scopes.ts";
import { formatDuration } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { table } from "../../layout.ts";
import { show } from "../../output.ts";
import { duration } from "../../parsers.ts";

function render({ tokens }: { tokens: Token[] }): string {
  if (tokens.length === 0) return "There are no tokens. Make one with: colibri gateway token create NAME";
  const rows = tokens.map(({ id, name, scopes, expiresAt }) => [
    id,
    plain(name),
    expiresAt === undefined ? "never" : `in ${formatDuration(expiresAt - Date.now())}`,
    scopes.join(","),
  ]);
  return table(["TOKEN", "NAME", "EXPIRES", "SCOPES"], rows);
}

export function token(command: Command): void {
  command
    .command("create <name>")
    .description("Make a token, and print it once")
    .option("--scopes <list>", `any of ${OPERATOR_SCOPES.join(",")}, or all`, "read")
    .option("--for <duration>", "let it expire", duration)
    .addHelpText("after", examples("gateway token create laptop --scopes all", "gateway token create wall --for 30d"))
    .action(async (name: string, options: { scopes: string; for?: number }) => {
      const named = options.scopes.split(",").map((scope) => scope.trim() as (typeof OPERATOR_SCOPES)[number]);
      const scopes = options.scopes === "all" ? [...OPERATOR_SCOPES] : named;
      const made = await call(command, "token.create", { name, scopes, forSeconds: options.for && options.for / 1000 });
      show(command, made, ({ secret }) => secret);
    });
  command
    .command("list", { isDefault: true })
    .description("List the tokens in force")
    .addHelpText("after", examples("gateway token list"))
    .action(async () => show(command, await call(command, "token.list"), render));
  command
    .command("revoke <token>")
    .description("Revoke a token by id or name, and close its connections")
    .addHelpText("after", examples("gateway token revoke laptop"))
    .action(async (token: string) =>
      show(command, await call(command, "token.revoke", { token }), () => `Revoked ${plain(token)}.`),
    );
}
