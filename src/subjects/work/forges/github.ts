import { z } from "zod";
import { type RunResult, run } from "../../../ground/host/run.ts";
import { ColibriError } from "../../../ground/protocol/errors.ts";
import { DEADLINE_MS, type ForgeTransport } from "./api.ts";
import type { Failure, Forge } from "./forge.ts";
import type { ForgeProject } from "./rest.ts";
import {
  commentOf,
  commonTo,
  failedStatuses,
  generalComments,
  listOf,
  openPull,
  Review,
  Said,
  sameName,
  Text,
  User,
} from "./rest.ts";

const NOT_SIGNED_IN = 4;
const UNADORNED = { NO_COLOR: "1", CLICOLOR_FORCE: undefined, GH_FORCE_TTY: undefined, GH_NO_UPDATE_NOTIFIER: "1" };
/** Newer versions of gh print a coloured log only with this flag, and older ones do not know it. */
const WITH_COLOURS = "--allow-escape-sequences";

const LineComment = Said.extend({
  pull_request_review_id: z.number().nullable(),
  path: z.string(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
});
const CheckRun = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: Text,
  html_url: Text,
  output: z.object({ title: Text, summary: Text, text: Text }),
  app: z.object({ slug: Text }).nullish(),
});
const Event = z.object({ id: z.number(), event: z.string(), actor: User, label: z.object({ name: Text }).nullish() });

/** Calls GitHub through the user's `gh`, so that Colibri never holds their token. */
export function throughGh(host: string): ForgeTransport {
  return async ({ method, path, headers, body }) => {
    if (!Bun.which("gh")) throw new ColibriError("INVALID_CONFIG", "GitHub needs its CLI, gh, on the daemon's PATH.");
    const flags = [
      ...Object.entries(headers).map(([name, value]) => `--header=${name}: ${value}`),
      ...(body ? ["--input=-"] : []),
    ];
    const gh = (...more: string[]): Promise<RunResult> =>
      run(["gh", "api", "--include", `--hostname=${host}`, `--method=${method}`, ...flags, ...more, path], {
        env: { ...process.env, ...UNADORNED },
        stdin: body ? Buffer.from(body) : undefined,
        timeoutMs: DEADLINE_MS,
      });
    const first = await gh();
    const { exitCode, stdout, stderr } =
      method === "GET" && first.stderr.includes(WITH_COLOURS) ? await gh(WITH_COLOURS) : first;
    const [, status, lines = "", text = ""] = /^HTTP\/\S+ (\d+)[^\n]*\n(.*?)\r?\n\r?\n(.*)$/s.exec(stdout) ?? [];
    if (!status)
      throw new ColibriError(
        exitCode === NOT_SIGNED_IN ? "UNAUTHENTICATED" : "UNAVAILABLE",
        `gh could not call ${host}: ${stderr.trim()}`,
      );
    const pairs = [...lines.matchAll(/^([\w-]+): ([ -~]*)/gm)].map(([, name = "", value = ""]): [string, string] => [
      name,
      value,
    ]);
    return { status: Number(status), headers: new Headers(pairs), text };
  };
}

/** The log of an Actions job up to its last error, after which it only tidies up. */
async function logOf({ api, root }: ForgeProject, job: number): Promise<string> {
  const log = await api.text("GET", `${root}/actions/jobs/${job}/logs`).catch(() => "");
  const lines = Bun.stripANSI(log)
    .replace(/^\uFEFF?\d{4}-\S+Z /gm, "")
    .split("\n");
  return lines.slice(0, lines.findLastIndex((line) => line.startsWith("##[error]")) + 1 || undefined).join("\n");
}

async function failedRuns(project: ForgeProject, commit: string): Promise<Failure[]> {
  const runs = z.object({ check_runs: listOf(CheckRun) }).transform(({ check_runs }) => check_runs);
  return (await project.list(runs, `commits/${commit}/check-runs`))
    .filter(({ conclusion }) => conclusion === "failure" || conclusion === "timed_out")
    .map(({ id, name, html_url, output, app }) => ({
      name,
      async details() {
        const log = app?.slug === "github-actions" && (await logOf(project, id));
        return [log, output.text, output.title, output.summary, html_url].filter(Boolean).join("\n");
      },
    }));
}

export function github(project: ForgeProject): Forge {
  const { list } = project;
  return {
    ...commonTo(project),
    open: (pull) => openPull(project, pull),
    async comments(number) {
      const reviews = await list(listOf(Review), `pulls/${number}/reviews`);
      const unsent = new Set(reviews.filter(({ state }) => state === "PENDING").map(({ id }): number | null => id));
      const onLines = (await list(listOf(LineComment), `pulls/${number}/comments`))
        .filter((one) => !unsent.has(one.pull_request_review_id))
        .map((one) => commentOf("line", one, [one.path, one.line ?? one.original_line].filter(Boolean).join(":")));
      return [...(await generalComments(project, number, reviews)), ...onLines];
    },
    failures: async (commit) => [...(await failedRuns(project, commit)), ...(await failedStatuses(project, commit))],
    async labeller(issue, name) {
      const events = await list(listOf(Event), `issues/${issue}/events`);
      return events.findLast(({ event, label }) => event === "labeled" && sameName(label?.name, name))?.actor?.login;
    },
  };
}
