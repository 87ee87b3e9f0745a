import { Argument, type Command } from "commander";
import { examples } from "../../command.ts";
import { show } from "../../output.ts";
import { buildProgram } from "../../program.ts";

/** What may follow each command path, such as "" or "audit verify". */
type Choices = [path: string, words: string[]][];

function choicesOf(command: Command, path = ""): Choices {
  const options = command.options.flatMap(({ long, hidden }) => (long && !hidden ? [long] : []));
  const words = new Set([...command.commands.map((sub) => sub.name()), ...options, "--json", "--help"]);
  return [[path, [...words]], ...command.commands.flatMap((sub) => choicesOf(sub, `${path} ${sub.name()}`.trim()))];
}

function bash(choices: Choices): string {
  const cases = choices
    .toReversed()
    .map(([path, words]) => `    "${path}${path && " "}"*) words="${words.join(" ")}" ;;`);
  return `_colibri() {
  local words
  case "\${COMP_WORDS[*]:1:COMP_CWORD-1} " in
${cases.join("\n")}
  esac
  COMPREPLY=($(compgen -W "$words" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _colibri colibri`;
}

function fish(choices: Choices): string {
  const lines = choices.map(([path, words]) => {
    const when = path
      ? path.replace(/\S+/g, "__fish_seen_subcommand_from $&; and").replace(/; and$/, "")
      : "__fish_use_subcommand";
    return `complete -c colibri -n '${when}' -a '${words.join(" ")}'`;
  });
  return lines.join("\n");
}

const SHELLS = {
  bash,
  fish,
  zsh: (choices: Choices) => `autoload -U +X bashcompinit && bashcompinit\n${bash(choices)}`,
};

export function completion(command: Command): void {
  command
    .addArgument(new Argument("<shell>").choices(Object.keys(SHELLS)))
    .addHelpText(
      "after",
      examples("completion bash >> ~/.bashrc", "completion fish > ~/.config/fish/completions/colibri.fish"),
    )
    .action(async (shell: keyof typeof SHELLS) => {
      const script = SHELLS[shell](choicesOf(await buildProgram(() => true)));
      show(command, { script }, () => script);
    });
}
