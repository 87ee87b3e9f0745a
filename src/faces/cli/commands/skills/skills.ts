import type { Command } from "commander";
import type { Skill } from "../../../../ground/protocol/methods/skills.ts";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { EXIT } from "../../exit-codes.ts";
import { table } from "../../layout.ts";
import { dim, red, show, yellow } from "../../output.ts";
import { integer } from "../../parsers.ts";

const REPO_OPTION = ["--repo <name>", "a configured repository, whose own skills then count too"] as const;

function skillTable(skills: Skill[]): string {
  const from = ({ repo, path }: Skill): string => (repo ? `repo ${repo}` : path ? "you" : "built in");
  const rows = skills.map((skill) => [skill.name, from(skill), skill.description].map(plain));
  return rows.length === 0 ? "No skill matches." : table(["NAME", "FROM", "DESCRIPTION"], rows);
}

export function skills(command: Command): void {
  command.addHelpText(
    "after",
    examples("skills", "skills search database migration", "skills show colibri-stuck-task"),
  );
  command
    .command("list", { isDefault: true })
    .description("List every skill. It exits 1 if one was skipped")
    .addHelpText("after", examples("skills list"))
    .action(async () => {
      const result = await call(command, "skill.list");
      if (result.problems.some(({ skipped }) => skipped)) process.exitCode = EXIT.failed;
      const problems = result.problems.map(
        ({ path, problem, skipped }) =>
          `${skipped ? red("skipped") : yellow("warning")} ${plain(`${path}: ${problem}`)}`,
      );
      show(command, result, () => [skillTable(result.skills), ...problems].join("\n"));
    });
  command
    .command("search <words...>")
    .description("Find skills, best first")
    .option(...REPO_OPTION)
    .option("--limit <count>", "how many to show (default: 5)", integer)
    .addHelpText("after", examples("skills search why is my task stuck"))
    .action(async (words: string[], options: { repo?: string; limit?: number }) => {
      const result = await call(command, "skill.search", { query: words.join(" "), ...options });
      show(command, result, () => skillTable(result.skills));
    });
  command
    .command("show <name> [file]")
    .description("Print a skill, or one of its files")
    .option(...REPO_OPTION)
    .addHelpText("after", examples("skills show colibri-queue-work", "skills show release scripts/tag.sh"))
    .action(async (name: string, file: string | undefined, { repo }: { repo?: string }) => {
      show(command, await call(command, "skill.get", { name, file, repo }), ({ text, files }) => {
        const more = file === undefined && files.length > 0 ? dim(`\n\nFiles: ${plain(files.join(", "))}`) : "";
        return plainLines(text) + more;
      });
    });
}
