// macOS cannot show a directory under another name, and its state directory is long and has a space. With no sandbox,
// Linux has the same paths.
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { proposePostgres } from "../../src/faces/cli/commands/setup/proposals/postgres.ts";
import { DONE, PROGRAMS } from "../harnesses/programs.ts";
import { chatModel, withAgent } from "../support/chat-model.ts";
import { Colibri } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { writeFiles } from "../support/scratch.ts";
import { until } from "../support/until.ts";

function asOnMac({ config, env }) {
  const colibri = new Colibri({ env });
  const state = join(colibri.home, "someone.with-a-long-name/Library/Application Support/colibri");
  writeFiles(state, { "config.toml": config });
  Object.assign(colibri.env, { COLIBRI_HOME: state, COLIBRI_DAEMON_SOCKET: colibri.socket });
  return colibri.start();
}

test("Claude Code gets a short, plain temp directory, keeps its own files there, and reaches the gate", async () => {
  const { command, api, shell } = PROGRAMS.claude;
  const look = 'touch $TMPDIR/mine && printf "%s\\n" "$TMPDIR" "$TMPPREFIX" "$TMPDIR"/claude-[0-9]* > seen';
  const model = chatModel([shell(look), DONE]);
  const colibri = await asOnMac(withAgent(model, "claude", { command, api, top: 'sandbox = "none"' }));
  const repo = makeRepo();
  const task = await colibri.finished(colibri.intake({ repo, verify: "test -s seen" }));
  expect(task).toMatchObject({ status: "done", result: "checked" });
  const [temp, zsh, own] = git(repo, "show", `${task.branch}:seen`).split("\n");
  expect(temp).toMatch(/^\S{1,50}$/);
  expect([zsh, own]).toEqual([`${temp}/zsh`, `${temp}/claude-${process.getuid()}`]);
  await until(() => !existsSync(dirname(dirname(temp))));
});

test("the PostgreSQL that init proposes on macOS works over its socket, and opens no port", async () => {
  const read = (file) => (file === ".env.example" ? "DATABASE_URL=postgres://shop@localhost:5439/shop" : undefined);
  const { toml } = proposePostgres("shop", read, [], "darwin");
  const colibri = await new Colibri({ config: `[repos.shop]\npath = "${makeRepo()}"\n${toml}` }).start();
  const ask = 'psql -h "$TMPDIR" -p 5439 -U shop shop -Atc "SELECT 6 * 7, current_setting(\'listen_addresses\')"';
  expect((await colibri.shell(ask, { repo: "shop" })).output).toBe("42|\n");
});
