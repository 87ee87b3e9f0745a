import { posix } from "node:path";
import type { Committed } from "../../../ground/project/committed.ts";
import { clipEnd } from "../../../ground/protocol/clip.ts";
import type { Finding, FindingTest, Opinion } from "../../../ground/protocol/review.ts";
import { MOST_FINDINGS, type Statement } from "./statement.ts";

const SUMMARY_LENGTH = 2000;
const TEXT_LENGTH = 2000;
const PATH_LENGTH = 500;

type Stated = NonNullable<Statement["findings"]>[number];

/** What a reviewer's findings are held against. */
export interface Reviewed {
  base: Committed;
  head: Committed;
  /** The top of the workspace as the reviewer sees it, and the package that it started in. */
  workspace: string;
  directory?: string;
  /** Runs the first of these files that the reviewer left. */
  tryTest(paths: string[]): Promise<FindingTest>;
}

/** What a path may mean, from the top of the repository. None leads out of it. */
function readingsOf({ workspace, directory = "" }: Reviewed, path: string): string[] {
  const readings = posix.isAbsolute(path)
    ? [posix.relative(workspace, path)]
    : [posix.normalize(path), posix.join(directory, path)];
  return [...new Set(readings)].filter((one) => !/^\.\.(\/|$)/.test(one) && !one.includes("\0"));
}

/** A place that the work does not have stays in the finding's words, where nothing takes it for a link. */
async function placed(reviewed: Reviewed, stated: Stated): Promise<Omit<Finding, "blocking">> {
  const { head, base } = reviewed;
  const text = clipEnd(stated.text, TEXT_LENGTH);
  if (!stated.path) return { text };
  const path = readingsOf(reviewed, stated.path).find((one) => head.entries.has(one) || base.entries.has(one));
  const { line, endLine } = stated;
  if (path === undefined) return { text: `${clipEnd(stated.path, PATH_LENGTH)}${line ? `:${line}` : ""}: ${text}` };
  if (!line || line < 0) return { path, text };
  const length = (await head.text(path))?.replace(/\n$/, "").split("\n").length ?? 0;
  if (line > length) return { path, text: `Line ${line}: ${text}` };
  const last = Math.min(endLine ?? line, length);
  return { path, line, endLine: last > line ? last : undefined, text };
}

/** Makes what a reviewer said hold together: a blocking finding is an objection, and an objection has one. */
export async function opinionOf(statement: Statement, reviewed: Reviewed): Promise<Opinion> {
  const objects = statement.verdict === "object";
  const summary = clipEnd(statement.summary?.trim() ?? "", SUMMARY_LENGTH);
  const given = (statement.findings ?? []).map((one) => ({ ...one, blocking: one.blocking ?? objects }));
  if (objects && !given.some(({ blocking }) => blocking))
    given.push({ blocking: true, text: summary || "The reviewer gave no reason." });
  const findings: Finding[] = [];
  for (const stated of given.sort((a, b) => Number(b.blocking) - Number(a.blocking)).slice(0, MOST_FINDINGS)) {
    const test = stated.test
      ? await reviewed.tryTest(readingsOf(reviewed, clipEnd(stated.test, PATH_LENGTH)))
      : undefined;
    findings.push({ ...(await placed(reviewed, stated)), blocking: stated.blocking, test });
  }
  return { verdict: findings.some(({ blocking }) => blocking) ? "objected" : "approved", summary, findings };
}
