import { appendFileSync, existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import type { Command } from "commander";
import { loadConfig } from "../../../../ground/config/load.ts";
import { resolvePaths } from "../../../../ground/config/paths.ts";
import { Config } from "../../../../ground/config/schema.ts";
import { askGit } from "../../../../ground/host/git.ts";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import { describeIssues } from "../../../../ground/protocol/issues.ts";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { bold, dim, show, warn } from "../../output.ts";
import { proposeAgents } from "./proposals/agents.ts";
import { proposeNetwork } from "./proposals/network.ts";
import { proposeOwnServer } from "./proposals/own-server.ts";
import { freeName, type Proposal } from "./proposals/proposal.ts";
import { proposeRepo } from "./proposals/repo.ts";

const OPENING = `# Colibri's config. A running daemon reads it again whenever it is saved.

max_running = 8 # attempts at once
# run_until = "06:00" # start nothing new after this hour
`;

/** The section for the checkout that the user is in, unless the config has it already. */
async function proposeCheckout({ repos }: Config): Promise<Proposal[]> {
  const checkout = Bun.which("git") && (await askGit(".", ["rev-parse", "--show-toplevel"]));
  if (!checkout || Object.values(repos).some(({ path }) => existsSync(path) && realpathSync(path) === checkout))
    return [];
  return [await proposeRepo(freeName(basename(checkout).replace(/[^\w-]+/g, "-"), repos), checkout)];
}

interface Options {
  dryRun?: boolean;
  subscription?: boolean;
  server?: string;
  model?: string;
}

export function init(command: Command): void {
  command
    .option("--dry-run", "show what would be written")
    .option("--subscription", "use a Claude or ChatGPT plan's token where one is exported, in place of an API key")
    .option("--server <url>", "add an agent on a model server of your own, such as llama.cpp or Ollama")
    .option("--model <name>", "which of that server's models, if it has several")
    .addHelpText(
      "after",
      `\nRun it again inside each repository to add a section for that one, or to add agents to a config that has none.\nIt never changes what is written.\n${examples("init", "init --dry-run", "init --server http://localhost:8080")}`,
    )
    .action(async ({ dryRun, subscription = false, server, model }: Options) => {
      if (model && !server) throw new ColibriError("INVALID_PARAMS", "--model goes with --server.");
      const { config, configDirectory } = resolvePaths();
      const fresh = !existsSync(config);
      const current = loadConfig(config);
      const own = server === undefined ? [] : [await proposeOwnServer(current, server, model)];
      const lacking =
        own.length === 0 && Object.keys(current.agents).length === 0
          ? [proposeAgents(current, !fresh, subscription)]
          : [];
      const terms = lacking.flatMap((proposal) => proposal.terms);
      const text = fresh ? "" : new TextDecoder().decode(readFileSync(config));
      const network = "gate" in Bun.TOML.parse(text) ? [] : [await proposeNetwork()];
      const proposals = [...own, ...lacking, ...network, ...(await proposeCheckout(current))];
      const toml = [fresh ? OPENING : "", ...proposals.map((proposal) => proposal.toml)].filter(Boolean).join("\n");
      const notes = proposals.flatMap((proposal) => proposal.notes);
      if (subscription && lacking.length === 0) {
        notes.push("Its agents are not changed. To move one to a subscription, see docs/harnesses.md.");
      }
      for (const text of terms) await warn(text);
      const written = !dryRun && toml !== "";
      if (written && fresh) {
        mkdirSync(configDirectory, { recursive: true, mode: 0o700 });
        writeFileSync(config, toml, { mode: 0o600, flag: "wx", flush: true });
      } else if (written) {
        // Checked first, so that a config which cannot take these sections is not broken by them.
        const joined = Config.safeParse(Bun.TOML.parse(`${text}\n${toml}`));
        if (!joined.success) {
          const cause = describeIssues(joined.error);
          throw new ColibriError(
            "CONFLICT",
            `What \`colibri init --dry-run\` proposes does not fit ${config}: ${cause}`,
          );
        }
        appendFileSync(config, `\n${toml}`);
      }
      show(command, { path: config, written, toml, notes, terms }, () => {
        if (toml === "") {
          const again = "Run this inside a repository that it lacks to add a section for that one.";
          return [
            `There is nothing to add to ${plain(config)}.`,
            ...(notes.length > 0 ? notes.map(plainLines) : [again]),
          ].join("\n");
        }
        const heading = `${dryRun ? "Would write" : fresh ? "Wrote" : "Added to"} ${plain(config)}`;
        const next =
          /^\[agents\./m.test(toml) || lacking.length === 0
            ? `Next: colibri start && colibri doctor${toml.includes("[repos.") ? " --repo" : ""}`
            : "No agent can run yet. Once a harness is installed and its key exported, run this again.";
        return [bold(heading), dim(plainLines(toml)), ...notes.map(plainLines), next].join("\n");
      });
    });
}
