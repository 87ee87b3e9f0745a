import type { Command } from "commander";
import { clipEnd } from "../../../../ground/protocol/clip.ts";
import { ColibriError, messageOf } from "../../../../ground/protocol/errors.ts";
import type { LineComment } from "../../../../ground/protocol/methods/reading.ts";
import { examples } from "../../command.ts";
import { call } from "../../connect.ts";
import { show } from "../../output.ts";
import { integer, repeated, textOrStdin } from "../../parsers.ts";
import { taskLine } from "./render.ts";

interface Options {
  comment?: string[];
  comments?: string;
  revision?: number;
}

/** `path:12-14: text`, as compilers and editors print a place. A column is passed over, and a minus counts old lines. */
const COMMENT = /^(?:\.\/)?(.+?):(?:(-?)(\d+)(?:-(\d+)|:\d+(?=:))?(?::\s*|\s+)|\s+)(\S.*)$/s;

function commentOf(written: string, revision: number | undefined): LineComment {
  const [, path, minus, line, endLine, text] = COMMENT.exec(written.trim()) ?? [];
  if (path === undefined || text === undefined) {
    const advice = 'Write it as "src/cart.js:12: Round here"';
    throw new ColibriError(
      "INVALID_PARAMS",
      `The comment "${clipEnd(written, 80)}" lacks a place or a text. ${advice}.`,
    );
  }
  const lines = line && { line: Number(line), endLine: endLine ? Number(endLine) : undefined };
  return { path, ...lines, side: minus ? "old" : undefined, text, revision };
}

/** Each comment starts at the margin, and goes on in the lines that are indented under it. */
async function commentsIn(file: string): Promise<string[]> {
  const text = await (file === "-" ? Bun.stdin : Bun.file(file)).text().catch((error: unknown) => {
    throw new ColibriError("INVALID_PARAMS", `--comments: ${messageOf(error)}`);
  });
  return text
    .replace(/\r\n?/g, "\n")
    .split(/\n(?=\S)/)
    .filter((comment) => comment.trim() !== "");
}

export function reply(command: Command): void {
  command
    .argument("<task>", "its id, or a unique prefix")
    .argument("[text...]", "what to say, or - to read it from standard input")
    .option("-c, --comment <place: text>", "a comment on a line, a range or a file of its diff (repeatable)", repeated)
    .option("--comments <file>", "a file of such comments, one a line, or - for standard input")
    .option("--revision <number>", "refuse unless this is still its newest revision", integer)
    .addHelpText(
      "after",
      examples(
        'reply k3f9 "Use the existing helper instead"',
        'reply k3f9 -c "src/cart.js:12: Round here" -c "src/tax.js:3-9: This is not needed"',
        'reply k3f9 -c "src/cart.js:-40: Why was this line removed?"',
        'reply k3f9 --comments notes.txt "Nearly there"',
      ),
    )
    .action(async (id: string, words: string[], { comment = [], comments: file, revision }: Options) => {
      const written = [...comment, ...(file === undefined ? [] : await commentsIn(file))];
      if (words.length + written.length === 0) command.error("error: say something, or give a --comment");
      const comments = written.length > 0 ? written.map((one) => commentOf(one, revision)) : undefined;
      const text = words.length > 0 ? await textOrStdin(words.join(" ")) : undefined;
      show(command, await call(command, "task.reply", { id, text, comments, revision }), ({ task }) => taskLine(task));
    });
}
