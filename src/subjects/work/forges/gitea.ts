import { z } from "zod";
import { ColibriError, hasCode, messageOf } from "../../../ground/protocol/errors.ts";
import { DEADLINE_MS, type ForgeTransport } from "./api.ts";
import type { Comment, Forge } from "./forge.ts";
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
} from "./rest.ts";

/** Gitea knows a draft by the start of its title. */
const DRAFT = "WIP: ";

const CountedReview = Review.extend({ comments_count: z.number() });
const LineComment = Said.extend({ path: z.string(), position: z.number(), original_position: z.number() });
const Event = Said.extend({ type: z.string(), label: z.object({ name: Text }).nullish() });

/** Calls a Gitea or Forgejo with the token in one of the daemon's variables. */
export function withToken(site: string, variable: string): ForgeTransport {
  return async ({ method, path, headers, body }) => {
    const token = process.env[variable]?.trim();
    if (!token)
      throw new ColibriError(
        "INVALID_CONFIG",
        `${variable}, named in forge.token_env, is not set. Export it, and restart the daemon.`,
      );
    try {
      const response = await fetch(`${site}/api/v1/${path}`, {
        method,
        body,
        headers: { ...headers, authorization: `token ${token}`, "content-type": "application/json" },
        redirect: "manual",
        signal: AbortSignal.timeout(DEADLINE_MS),
      });
      return { status: response.status, headers: response.headers, text: await response.text() };
    } catch (error) {
      throw new ColibriError("UNAVAILABLE", `${site} could not be reached: ${messageOf(error)}`);
    }
  };
}

/** Forgejo has the same API. */
export function gitea(project: ForgeProject): Forge {
  const { list } = project;
  const common = commonTo(project);
  return {
    ...common,
    open: ({ draft, title, ...pull }) => openPull(project, { ...pull, title: draft ? DRAFT + title : title }),
    async edit(number, { title, ...change }) {
      const isDraft = title !== undefined && (await common.read(number)).title.startsWith(DRAFT);
      return common.edit(number, { ...change, title: isDraft ? DRAFT + title : title });
    },
    async comments(number) {
      const reviews = await list(listOf(CountedReview), `pulls/${number}/reviews`);
      const onLines: Comment[] = [];
      for (const { id } of reviews.filter((review) => review.state !== "PENDING" && review.comments_count > 0)) {
        for (const one of await list(listOf(LineComment), `pulls/${number}/reviews/${id}/comments`))
          onLines.push(commentOf("line", one, `${one.path}:${one.position || one.original_position}`));
      }
      return [...(await generalComments(project, number, reviews)), ...onLines];
    },
    failures: (commit) => failedStatuses(project, commit),
    mayWrite: (user) =>
      common.mayWrite(user).catch((error: unknown) => {
        if (!hasCode(error, "FORBIDDEN")) throw error;
        throw new ColibriError(
          "FORBIDDEN",
          `Colibri cannot tell whether ${user} has write access. Its token must be that of an administrator of the repository.`,
        );
      }),
    async labeller(issue, name) {
      const events = await list(listOf(Event), `issues/${issue}/timeline`);
      // The body of a label's event is "1" when it was added.
      return events.findLast(({ type, body, label }) => type === "label" && body === "1" && sameName(label?.name, name))
        ?.user?.login;
    },
  };
}
