import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { until } from "../support/until.ts";

const GITEA = join(import.meta.dir, "node_modules/.programs/bin/gitea");
const PASSWORD = "made-up-password";

/** A real Gitea on loopback. `owner` owns each project, `writer` may push to it, and `reader` may only read. */
export async function startGitea() {
  const home = mkdtempSync(join(tmpdir(), "colibri-gitea-"));
  const probe = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
  const site = `http://127.0.0.1:${probe.port}`;
  const config = join(home, "app.ini");
  writeFileSync(
    config,
    `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${probe.port}
ROOT_URL = ${site}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[log]
LEVEL = Fatal
`,
  );
  await probe.stop(true);
  const env = { PATH: process.env.PATH, HOME: home, GITEA_WORK_DIR: home };
  const gitea = (...args) => {
    const { success, stdout, stderr } = Bun.spawnSync([GITEA, "--config", config, ...args], { env });
    if (!success) throw new Error(`gitea ${args[0]}: ${stdout}${stderr}`);
    return String(stdout);
  };
  gitea("migrate");
  const tokens = {};
  for (const name of ["owner", "writer", "reader"]) {
    const account = ["--username", name, "--password", PASSWORD, "--email", `${name}@example.com`];
    const made = gitea("admin", "user", "create", ...account, "--must-change-password=false", "--access-token");
    tokens[name] = /[0-9a-f]{40}/.exec(made)[0];
  }
  const server = Bun.spawn([GITEA, "--config", config, "web"], { env, stdout: "ignore" });
  await until(async () => (await fetch(`${site}/api/healthz`).catch(() => undefined))?.ok);

  const send = (user, method, path, body) =>
    fetch(`${site}/api/v1/${path}`, {
      method,
      headers: { authorization: `token ${tokens[user]}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  const call = async (...args) => {
    const response = await send(...args);
    const text = await response.text();
    if (!response.ok) throw new Error(`${args.slice(0, 3).join(" ")}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  };

  let count = 0;
  return {
    tokens,
    async stop() {
      server.kill("SIGKILL");
      await server.exited;
      rmSync(home, { recursive: true, force: true });
    },
    async project() {
      const name = `shop${++count}`;
      const root = `repos/owner/${name}`;
      const pushUrl = (user) => `${site.replace("//", `//${user}:${tokens[user]}@`)}/${user}/${name}.git`;
      await call("owner", "POST", "user/repos", { name, default_branch: "main" });
      await call("owner", "PUT", `${root}/collaborators/writer`, { permission: "write" });
      return {
        remote: pushUrl("owner"),
        config: 'kind = "gitea"\ntoken_env = "FORGE_TOKEN"',
        env: { FORGE_TOKEN: tokens.owner },
        // Gitea takes in a push a moment after it has answered.
        ready: () => until(async () => !(await call("owner", "GET", root)).empty),
        fork: () => call("reader", "POST", `${root}/forks`, {}).then(() => pushUrl("reader")),
        async pull(number) {
          const { title, body, state, draft, base, head } = await call("owner", "GET", `${root}/pulls/${number}`);
          return { title, body, state, draft, base: base.ref, owner: head.repo.owner.login };
        },
        edit: (number, change) => call("owner", "PATCH", `${root}/pulls/${number}`, change),
        comment: (user, number, body) => call(user, "POST", `${root}/issues/${number}/comments`, { body }),
        review: (user, number, state, body, lines = []) =>
          call(user, "POST", `${root}/pulls/${number}/reviews`, {
            event: state === "CHANGES_REQUESTED" ? "REQUEST_CHANGES" : state,
            body,
            comments: lines.map(({ path, line, body }) => ({ path, body, new_position: line })),
          }),
        fail: (commit, context, description) =>
          call("owner", "POST", `${root}/statuses/${commit}`, { state: "failure", context, description }),
        merge: (number) =>
          until(async () => (await send("owner", "POST", `${root}/pulls/${number}/merge`, { Do: "squash" })).ok),
        async issue(title, body, label) {
          const { number } = await call("reader", "POST", `${root}/issues`, { title, body });
          const labels = await call("owner", "GET", `${root}/labels`);
          if (label && labels.length === 0)
            await call("owner", "POST", `${root}/labels`, { name: label, color: "#000000" });
          if (label) await call("writer", "POST", `${root}/issues/${number}/labels`, { labels: [label] });
          return number;
        },
        demote: (user) => call("owner", "PUT", `${root}/collaborators/${user}`, { permission: "read" }),
      };
    },
  };
}
