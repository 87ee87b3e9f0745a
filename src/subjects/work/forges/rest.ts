// What the APIs of GitHub, Gitea and Forgejo have in common.
import { z } from "zod";
import { hasCode } from "../../../ground/protocol/errors.ts";
import type { Api } from "./api.ts";
import type { Comment, Failure, Forge, NewPull, RemotePull } from "./forge.ts";

export const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? "");
export const User = z.object({ login: z.string() }).nullish();
export const Said = z.object({ id: z.number(), user: User, body: Text });
export const Review = Said.extend({ state: z.string() });
/** Gitea gives null for some empty lists. */
export const listOf = <Item>(item: z.ZodType<Item>): z.ZodType<Item[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const Pull = z.object({
  id: z.number(),
  number: z.number(),
  html_url: z.url(),
  state: z.string(),
  title: z.string(),
  body: Text,
  merged: z.boolean().nullish(),
  mergeable: z.boolean().nullish(),
  merge_commit_sha: z.string().nullish(),
  head: z.object({ ref: z.string(), sha: z.string(), repo: z.object({ owner: User }).nullish() }),
  base: z.object({ ref: z.string() }),
});

const Issue = z.object({
  id: z.number(),
  number: z.number(),
  title: z.string(),
  body: Text,
  html_url: z.url(),
  labels: listOf(z.union([z.string(), z.object({ name: Text }).transform(({ name }) => name)])),
  pull_request: z.unknown().optional(),
});

/** Gitea calls its state `status`. */
const Status = z.object({
  id: z.number(),
  context: Text,
  state: Text,
  status: Text,
  description: Text,
  target_url: Text,
});

export interface ForgeProject {
  api: Api;
  url: string;
  owner: string;
  /** Its path in the API. */
  root: string;
  /** Every page of a list beneath `root`. */
  list<Item extends { id: number }>(
    shape: z.ZodType<Item[]>,
    path: string,
    query?: Record<string, string>,
  ): Promise<Item[]>;
}

export const sameName = (one: string | undefined, other: string): boolean => one?.toLowerCase() === other.toLowerCase();

function viewOf(pull: z.infer<typeof Pull>): RemotePull {
  return {
    number: pull.number,
    url: pull.html_url,
    state: pull.merged ? "merged" : pull.state === "open" ? "open" : "closed",
    title: pull.title,
    body: pull.body,
    head: pull.head.sha,
    base: pull.base.ref,
    doubtful: pull.mergeable === false,
    mergedAs: pull.merge_commit_sha ?? undefined,
  };
}

export function commentOf(kind: string, { id, user, body }: z.infer<typeof Said>, place?: string): Comment {
  return { key: `${kind} ${id}`, author: user?.login ?? "", text: body, place };
}

export async function openPull(
  { api, root, owner, list }: ForgeProject,
  pull: Omit<NewPull, "draft">,
): Promise<RemotePull> {
  try {
    return viewOf(await api.call(Pull, "POST", `${root}/pulls`, pull));
  } catch (error) {
    if (!hasCode(error, "CONFLICT")) throw error;
    const [branch, holder = owner] = pull.head.split(":").reverse();
    const open = await list(listOf(Pull), "pulls", { state: "open" });
    const existing = open.find(({ head }) => head.ref === branch && sameName(head.repo?.owner?.login, holder));
    if (!existing) throw error;
    return viewOf(existing);
  }
}

/** What is said in the conversation, and at the top of reviews. */
export async function generalComments(
  { list }: ForgeProject,
  number: number,
  reviews: z.infer<typeof Review>[],
): Promise<Comment[]> {
  const said = await list(listOf(Said), `issues/${number}/comments`);
  const asking = reviews.filter(({ state }) => !["APPROVED", "PENDING", "DISMISSED"].includes(state));
  return [...said.map((one) => commentOf("comment", one)), ...asking.map((one) => commentOf("review", one))];
}

export async function failedStatuses({ list }: ForgeProject, commit: string): Promise<Failure[]> {
  const combined = z.object({ statuses: listOf(Status) }).transform(({ statuses }) => statuses);
  return (await list(combined, `commits/${commit}/status`))
    .filter(({ state, status }) => ["failure", "error"].includes(state || status))
    .map(({ context, description, target_url }) => ({
      name: context,
      details: async () => `${description}\n${target_url}`.trim(),
    }));
}

export function commonTo({
  api,
  url,
  root,
  list,
}: ForgeProject): Omit<Forge, "open" | "comments" | "failures" | "labeller"> {
  return {
    url,
    read: async (number) => viewOf(await api.call(Pull, "GET", `${root}/pulls/${number}`)),
    edit: async (number, change) => void (await api.text("PATCH", `${root}/pulls/${number}`, change)),
    async mayWrite(user) {
      if (user === "") return false;
      const path = `${root}/collaborators/${encodeURIComponent(user)}/permission`;
      try {
        const { permission } = await api.call(z.object({ permission: z.string() }), "GET", path);
        return ["write", "admin", "owner"].includes(permission);
      } catch (error) {
        // Such as a bot, or an account that has been deleted.
        if (hasCode(error, "NOT_FOUND")) return false;
        throw error;
      }
    },
    async labelled(label) {
      // Gitea lists every issue for a label that does not exist, and both list pull requests among them.
      return (await list(listOf(Issue), "issues", { state: "open", labels: label }))
        .filter((issue) => !issue.pull_request && issue.labels.some((name) => sameName(name, label)))
        .map(({ number, title, body, html_url }) => ({ number, title, body, url: html_url }))
        .sort((a, b) => a.number - b.number);
    },
    defaultBranch: async () => (await api.call(z.object({ default_branch: z.string() }), "GET", root)).default_branch,
  };
}
