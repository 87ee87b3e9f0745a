import { expect } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { git } from "../support/repo.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { described } from "./description.ts";

export const GH = join(import.meta.dir, "node_modules/.programs/bin/gh");
const URL_OF_PROJECT = "http://github.localhost/owner/shop";

/**
 * A stand-in for GitHub with one project, kept in a bare repository. The real gh reaches it as its proxy. Each request
 * and each answer is checked against GitHub's description, and any that disagrees fails the test.
 */
export function githubProject() {
  const remote = scratch();
  git(remote, "init", "--quiet", "--bare", "--initial-branch=main");
  const [items, runs, faults, log] = [[], [], [], []];
  const access = { owner: "admin", writer: "write", reader: "read" };
  let [ids, limitedUntil] = [0, 0];
  const add = (fields) =>
    items[
      items.push({
        id: ++ids,
        number: items.length + 1,
        state: "open",
        comments: [],
        reviews: [],
        lines: [],
        events: [],
        ...fields,
      }) - 1
    ];
  const by = (login) => ({ id: ++ids, user: { login } });
  const trialMerge = ({ base, head }) => Bun.spawnSync(["git", "-C", remote, "merge-tree", "--write-tree", base, head]);

  const listed = ({ id, number, state, title, body, draft, base, head }) => ({
    ...{ id, number, state, title, body, draft, html_url: `${URL_OF_PROJECT}/pull/${number}` },
    head: { ref: head, sha: git(remote, "rev-parse", head), repo: { owner: { login: "owner" } } },
    base: { ref: base },
  });
  const whole = (pull) => ({
    ...listed(pull),
    merged: pull.mergedAs !== undefined,
    merge_commit_sha: pull.mergedAs ?? null,
    mergeable: trialMerge(pull).success,
  });
  const openPulls = () => items.filter(({ head, state }) => head && state === "open");
  const ROUTES = {
    "GET ": () => [200, { default_branch: "main" }],
    "GET /pulls": () => [200, openPulls().map(listed)],
    "POST /pulls": (_, body) =>
      openPulls().some(({ head }) => head === body.head)
        ? [422, { message: "Validation Failed" }]
        : [201, whole(add(body))],
    "GET /pulls/{pull_number}": (number) => [200, whole(items[number - 1])],
    "PATCH /pulls/{pull_number}": (number, body) => [200, whole(Object.assign(items[number - 1], body))],
    "GET /pulls/{pull_number}/reviews": (number) => [200, items[number - 1].reviews],
    "GET /pulls/{pull_number}/comments": (number) => [200, items[number - 1].lines],
    "GET /issues/{issue_number}/comments": (number) => [200, items[number - 1].comments],
    "GET /issues/{issue_number}/events": (number) => [200, items[number - 1].events],
    "GET /issues": (_, __, query) => [
      200,
      items
        .filter(({ label }) => label === query.get("labels"))
        .map(({ id, number, title, body, label }) => ({
          id,
          number,
          title,
          body,
          labels: [{ name: label }],
          html_url: `${URL_OF_PROJECT}/issues/${number}`,
        })),
    ],
    "GET /collaborators/{username}/permission": (user) =>
      access[user] ? [200, { permission: access[user] }] : [404, {}],
    "GET /commits/{ref}/status": () => [200, { statuses: [] }],
    "GET /commits/{ref}/check-runs": (commit) => [
      200,
      { check_runs: runs.filter(({ run }) => run.head_sha === commit).map(({ run }) => run) },
    ],
    "GET /actions/jobs/{job_id}/logs": (job) => [302, undefined, { location: `http://logs.github.localhost/${job}` }],
  };

  async function answer(request) {
    const { hostname, pathname, searchParams } = new URL(request.url);
    if (hostname.startsWith("logs.")) return new Response(runs.find(({ run }) => `/${run.id}` === pathname).log);
    expect(request.headers.get("authorization")).toBe("token made-up");
    if (Date.now() < limitedUntil) {
      const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${Math.ceil(limitedUntil / 1000)}` };
      return Response.json({ message: "API rate limit exceeded" }, { status: 403, headers });
    }
    for (const [route, serve] of Object.entries(ROUTES)) {
      const [method, template] = route.split(" ");
      const match = new RegExp(`^/repos/owner/shop${template.replace(/\{\w+\}/, "([^/]+)")}$`).exec(pathname);
      if (!match || method !== request.method) continue;
      const body = method === "GET" ? undefined : await request.json();
      const agreeing = described(method, `/repos/{owner}/{repo}${template}`, searchParams, body);
      const [status, value, headers] = serve(decodeURIComponent(match[1]), body, searchParams);
      const [size, page] = [searchParams.get("per_page") ?? 30, searchParams.get("page") ?? 1];
      const result = agreeing(status, Array.isArray(value) ? value.slice((page - 1) * size, page * size) : value);
      const etag = `W/"${Bun.hash(JSON.stringify(result ?? ""))}"`;
      if (request.headers.get("if-none-match") === etag) return new Response(null, { status: 304 });
      return Response.json(result ?? {}, { status, headers: { etag, ...headers } });
    }
    throw new Error(`The stand-in has no ${request.method} ${pathname}`);
  }

  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const response = await answer(request).catch(
        (error) => faults.push(error.message) && new Response(error.message, { status: 500 }),
      );
      log.push(response.status);
      return response;
    },
  });
  onCleanup(async () => {
    await server.stop(true);
    expect(faults).toEqual([]);
  });
  const bin = scratch();
  symlinkSync(GH, join(bin, "gh"));

  return {
    remote,
    log,
    config: `url = "${URL_OF_PROJECT}"`,
    env: {
      ...{
        PATH: `${bin}:${process.env.PATH}`,
        NO_PROXY: "127.0.0.1",
        HTTP_PROXY: server.url.origin,
        HTTPS_PROXY: server.url.origin,
      },
      ...{ GH_TOKEN: "made-up", GH_NO_UPDATE_NOTIFIER: "1", GH_TELEMETRY: "false", DO_NOT_TRACK: "1" },
    },
    ready() {},
    pull: (number) => ({ ...items[number - 1], owner: "owner" }),
    edit: (number, change) => Object.assign(items[number - 1], change),
    comment: (user, number, body) => items[number - 1].comments.push({ ...by(user), body }),
    review(user, number, state, body, lines = []) {
      const review = { ...by(user), state, body };
      items[number - 1].reviews.push(review);
      items[number - 1].lines.push(
        ...lines.map((line) => ({ ...by(user), ...line, pull_request_review_id: review.id })),
      );
    },
    fail(head_sha, name, text) {
      const run = {
        id: ++ids,
        head_sha,
        name,
        status: "completed",
        conclusion: "failure",
        app: { slug: "github-actions", owner: {} },
      };
      const lines = [`\x1b[31m${text}\x1b[0m`, "##[error]Process completed with exit code 1.", "Cleaning up"];
      runs.push({ run, log: lines.map((line) => `2027-01-01T00:00:00.0000000Z ${line}\n`).join("") });
    },
    merge(number) {
      const pull = items[number - 1];
      pull.mergedAs = git(
        remote,
        "commit-tree",
        String(trialMerge(pull).stdout).trim(),
        "-p",
        pull.base,
        "-m",
        pull.title,
      );
      pull.state = "closed";
      git(remote, "update-ref", `refs/heads/${pull.base}`, pull.mergedAs);
    },
    issue: (title, body, label) =>
      add({
        title,
        body,
        label,
        events: label ? [{ id: ++ids, event: "labeled", actor: { login: "writer" }, label: { name: label } }] : [],
      }).number,
    demote: (user) => Object.assign(access, { [user]: "read" }),
    limit(until) {
      limitedUntil = until;
    },
  };
}
