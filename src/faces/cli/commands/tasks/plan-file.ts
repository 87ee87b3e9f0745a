import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { type ErrorCode, isPair, LineCounter, parseDocument, visit } from "yaml";
import { z } from "zod";
import { expandHome } from "../../../../ground/config/paths.ts";
import { Duration } from "../../../../ground/config/values.ts";
import { ColibriError, messageOf } from "../../../../ground/protocol/errors.ts";
import { MAX_FRAME_BYTES } from "../../../../ground/protocol/frames.ts";
import { describeIssues } from "../../../../ground/protocol/issues.ts";
import { Intake, type Plan } from "../../../../ground/protocol/task.ts";
import { repositoryFrom } from "../../parsers.ts";

/** The keys whose values stay as they are spelled: `3.10` is not 3.1 there, and `true` is a command. */
const TEXT_KEY = /^(name|title|description|key|depends[-_]?on|command|capabilities|verify|base|agent|repo)$/i;

const ADVICE: Partial<Record<ErrorCode, string>> = {
  BLOCK_AS_IMPLICIT_KEY: "put text that has a colon in quotes, and line up the keys of one task",
  DUPLICATE_KEY: "this key is given twice. If it begins another task, put a dash before it",
  MULTIPLE_DOCS: "a plan is one document, so take out the ---",
};

/** People write a list of one without its brackets. */
const Words = z.union([z.array(z.string()), z.string().transform((word) => [word])]);

const Settings = Intake.omit({
  title: true,
  description: true,
  key: true,
  dependsOn: true,
  command: true,
  timeoutSeconds: true,
}).extend({
  capabilities: Words.optional(),
  timeout: Duration.optional(),
});

const PlanFile = z.strictObject({
  defaults: Settings.optional(),
  tasks: z
    .array(
      Settings.extend({
        name: z.string().optional(),
        title: z.string(),
        description: Intake.shape.description,
        key: z.string().optional(),
        dependsOn: Words.optional(),
        command: z.array(z.string()).optional(),
      }),
    )
    .min(1),
});

const camelCase = (key: string): string => key.replace(/[-_]([a-z])/g, (_, letter: string) => letter.toUpperCase());

/** Keys may be spelled as in the config, on the command line or in the API. An empty value counts as absent. */
function withApiKeys(value: unknown): unknown {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
  const present = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(present.map(([key, field]) => [camelCase(key), field]));
}

/** Refuses what YAML would read, without a word, as less than was written. */
function readYaml(text: string): unknown {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const refuse = (offset: number, cause: string): never => {
    throw new Error(`line ${lineCounter.linePos(offset).line}: ${cause}`);
  };
  for (const { code, pos, message } of document.errors) refuse(pos[0], ADVICE[code] ?? message);
  visit(document, {
    Scalar(place, node, path) {
      const key = String(path.findLast(isPair)?.key);
      if (place === "key" || node.type !== "PLAIN" || node.value === null || !TEXT_KEY.test(key)) return;
      const end = node.range?.[1] ?? 0;
      const isCut = /^(title|description)$/.test(key) && /^ #\S/.test(text.slice(end, end + 3));
      if (isCut) refuse(end, `# starts a comment, so put the ${key} in quotes`);
      node.value = node.source;
    },
  });
  return document.toJS({ maxAliasCount: -1 });
}

async function readDocument(file: string): Promise<unknown> {
  if (file !== "-" && !existsSync(file)) throw new Error("there is no such file");
  const source = file === "-" ? Bun.stdin : Bun.file(file);
  const bytes = file !== "-" && source.size > MAX_FRAME_BYTES ? undefined : await source.bytes();
  if (!bytes || bytes.length > MAX_FRAME_BYTES) throw new Error(`a plan may take at most ${MAX_FRAME_BYTES} bytes`);
  // A text that is JSON is YAML too.
  const document = readYaml(new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n"));
  if (typeof document !== "object" || document === null) throw new Error("tasks: expected a list of tasks");
  const { defaults, tasks, ...rest } = Array.isArray(document)
    ? { defaults: undefined, tasks: document }
    : (document as { defaults?: unknown; tasks?: unknown });
  return {
    ...rest,
    defaults: withApiKeys(defaults ?? undefined),
    tasks: Array.isArray(tasks) ? tasks.map(withApiKeys) : tasks,
  };
}

/** Reads a plan. A task's own settings win over the command line's, and those over the plan's `defaults`. */
export async function readPlan(file: string, fromOptions: Omit<Intake, "title">): Promise<Plan> {
  const refuse = (cause: string): never => {
    throw new ColibriError("INVALID_PARAMS", `${file}: ${cause}`);
  };
  const parsed = PlanFile.safeParse(await readDocument(file).catch((error: unknown) => refuse(messageOf(error))));
  if (!parsed.success) return refuse(describeIssues(parsed.error));

  const resolved = <Given extends z.output<typeof Settings>>({ timeout, repo, ...rest }: Given) => ({
    ...rest,
    ...(timeout !== undefined && { timeoutSeconds: timeout / 1000 }),
    ...(repo !== undefined && { repo: repositoryFrom(dirname(file), expandHome(repo)) }),
  });
  const given = Object.fromEntries(Object.entries(fromOptions).filter(([, value]) => value !== undefined));
  const { defaults = {}, tasks } = parsed.data;
  return { tasks: tasks.map((task) => ({ ...resolved(defaults), ...given, ...resolved(task) })) };
}
