import { type Command, InvalidArgumentError } from "commander";
import { ColibriError } from "../../../../ground/protocol/errors.ts";
import type { Fact } from "../../../../ground/protocol/methods/memory.ts";
import type { Params } from "../../../../ground/protocol/methods.ts";
import { counted } from "../../../../ground/protocol/wording.ts";
import { examples } from "../../command.ts";
import { call, connect } from "../../connect.ts";
import { show, warn } from "../../output.ts";
import { textOrStdin } from "../../parsers.ts";
import { type ScopeOptions, scopeOf, withScope } from "./scope.ts";

interface NoteOptions extends ScopeOptions {
  source?: string;
  fact?: Fact[];
}

function addFact(text: string, earlier: Fact[] = []): Fact[] {
  const [, subject, predicate, object] = /^([^|]+)\|([^|]+)\|(.+)$/s.exec(text)?.map((part) => part.trim()) ?? [];
  if (!subject || !predicate || !object) throw new InvalidArgumentError('Expected "SUBJECT | PREDICATE | OBJECT".');
  return [...earlier, { subject, predicate, object }];
}

const withNoteOptions = (command: Command): Command =>
  withScope(command, "global")
    .option("--source <ref>", "where the claim comes from")
    .option("--fact <fact>", 'an exact fact, as "SUBJECT | PREDICATE | OBJECT"; may be repeated', addFact);

export function remember(command: Command): void {
  withNoteOptions(command)
    .argument("<text>", "the note, or - for standard input")
    .option("--thread <name>", "the conversation or log that it continues")
    .option("--at <time>", "when it happened, in ISO 8601")
    .addHelpText(
      "after",
      examples(
        'memory remember --repo . "The tests need TZ=UTC"',
        'memory remember "Carts live in Redis" --source docs/cart.md --fact "cart | stored_in | Redis"',
      ),
    )
    .action(async (text: string, options: NoteOptions & { thread?: string; at?: string }) => {
      const { source: sourceRef, fact: facts, thread, at } = options;
      const note = { text: await textOrStdin(text), scope: await scopeOf(options), sourceRef, facts, thread, at };
      show(command, await call(command, "memory.remember", note), ({ id, created, supersededBy }) =>
        created
          ? `Remembered as ${id}.`
          : `Already stored as ${id}${supersededBy ? ", which has been superseded" : ""}.`,
      );
    });
}

export function forget(command: Command): void {
  command
    .argument("<id>", "a record's id; its earlier versions go with it")
    .addHelpText("after", examples("memory forget 7hq2"))
    .action(async (id: string) => {
      const result = await call(command, "memory.forget", { id });
      for (const warning of result.warnings ?? []) await warn(warning);
      show(command, result, ({ forgotten }) => `Forgot ${forgotten.join(", ")}.`);
    });
}

interface ImproveOptions extends NoteOptions {
  text?: string;
  by?: string;
  helped?: boolean;
  unhelpful?: boolean;
  merge?: boolean;
}

const ACTIONS = {
  text: "correct",
  by: "supersede",
  helped: "feedback",
  unhelpful: "feedback",
  merge: "merge",
  widen: "widen",
} as const;

async function improvementOf(id: string | undefined, options: ImproveOptions): Promise<Params<"memory.improve">> {
  const [chosen, other] = Object.entries(ACTIONS).filter(([option]) => Object.hasOwn(options, option));
  if (!chosen || other) {
    throw new ColibriError("INVALID_PARAMS", "Give one of --text, --by, --helped, --unhelpful, --merge and --widen.");
  }
  const { text, by, helped, unhelpful, source: sourceRef, fact: facts } = options;
  const fields = { id, by, sourceRef, facts, scope: await scopeOf(options), helped: unhelpful ? false : helped };
  return { action: chosen[1], text: text && (await textOrStdin(text)), ...fields };
}

export function improve(command: Command): void {
  withNoteOptions(command)
    .argument("[id]", "the record, except with --merge")
    .option("--text <text>", "correct it: the whole new note, or - for standard input")
    .option("--by <id>", "let this record supersede it")
    .option("--helped", "rank it higher")
    .option("--unhelpful", "rank it lower")
    .option("--widen", "make it global, so that agents in every repository are given it")
    .option("--merge", "merge the near-duplicates in a scope")
    .addHelpText(
      "after",
      examples(
        'memory improve 7hq2 --text "The tests need Node 22"',
        "memory improve 7hq2 --helped",
        "memory improve --merge --repo .",
      ),
    )
    .action(async (id: string | undefined, options: ImproveOptions) => {
      const params = await improvementOf(id, options);
      const client = await connect(command);
      let result = await client.call("memory.improve", params);
      while (result.more) {
        const next = await client.call("memory.improve", params);
        result = { ...next, superseded: [...result.superseded, ...next.superseded] };
      }
      show(command, result, ({ id: standing, superseded }) => {
        if (params.action === "merge") return `Merged ${counted(superseded.length, "near-duplicate")}.`;
        if (params.action === "widen") return `It is global, as ${standing}.`;
        if (params.action === "feedback") return `Noted for ${standing}.`;
        return superseded.length > 0 ? `${standing} supersedes ${superseded[0]}.` : `${standing} says that already.`;
      });
    });
}
