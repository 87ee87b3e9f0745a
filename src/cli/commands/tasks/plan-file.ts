import { dirname } from "node:path";
import { z } from "zod";
import { expandHome } from "../../../config/paths.ts";
import { Duration } from "../../../config/values.ts";
import { ColibriError, messageOf } from "../../../protocol/errors.ts";
import { MAX_FRAME_BYTES } from "../../../protocol/frames.ts";
import { describeIssues } from "../../../protocol/issues.ts";
import { Intake, type Plan } from "../../../protocol/task.ts";
import { repositoryFrom } from "../../parsers.ts";

/** YAML reads `name: 1` as a number, and people write a list of one without its brackets. */
const Word = z.union([z.string(), z.number().transform(String)]);
const Words = z.union([z.array(Word), Word.transform((word) => [word])]);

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
        name: Word.optional(),
        title: Word,
        description: Intake.shape.description,
        key: Word.optional(),
        dependsOn: Words.optional(),
        command: z.array(Word).optional(),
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

async function readDocument(file: string): Promise<unknown> {
  const source = file === "-" ? Bun.stdin : Bun.file(file);
  if (file !== "-" && source.size > MAX_FRAME_BYTES)
    throw new Error(`a plan may take at most ${MAX_FRAME_BYTES} bytes`);
  const text = new TextDecoder("utf-8", { fatal: true }).decode(await source.bytes());
  // A text that is JSON is YAML too.
  const document = Bun.YAML.parse(text) as { defaults?: unknown; tasks?: unknown } | unknown[] | null;
  const { defaults, tasks, ...rest } = Array.isArray(document)
    ? { defaults: undefined, tasks: document }
    : (document ?? {});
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
