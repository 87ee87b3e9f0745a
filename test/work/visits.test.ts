import { describe, expect, test } from "bun:test";
import { openTerminal } from "../dashboards/terminal.ts";
import { BLOCKED, PROGRAMS, startWith } from "../harnesses/programs.ts";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { git, makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { closing, filesOn, morning } from "./morning.ts";

async function openShell(colibri, { id }) {
  const terminal = await openTerminal(colibri, { command: `shell ${id}` });
  await terminal.shows(`[colibri ${id}] $`);
  return terminal;
}

test("a shell is in the task's sandbox, and a look changes nothing", async () => {
  const { colibri, done } = await morning();
  const planted = `${scratch({ planted: "" })}/planted`;
  const task = await done(["write: a from-the-agent"]);
  const terminal = await openShell(colibri, task);
  expect((await colibri.task(task.id)).ready).toBe(false);
  await (await openTerminal(colibri, { command: `shell ${task.id}` })).shows("open in another terminal");
  terminal.tmux("resize-window", "-x", "100", "-y", "30");
  terminal.press("sleep 100", "Enter");
  terminal.press("C-c");
  terminal.press(
    `cat a; ls ${planted}; until [ "$(stty size)" = "30 100" ]; do sleep 0.1; done; echo resized-$((6 * 7))`,
    "Enter",
  );
  await terminal.shows(/from-the-agent[\s\S]*No such\s+file[\s\S]*resized-42/);
  terminal.press("exit", "Enter");
  await terminal.shows("done (checked)");
  expect(await colibri.task(task.id)).toMatchObject({ ready: true, attempts: 1, revision: { number: 1 } });
});

test("what is changed in the shell of a failed task is a revision, and is checked", async () => {
  const { colibri, start, repo } = await morning();
  const task = await colibri.finished(start(["write: a a"], { verify: "test -e fix", maxAttempts: 1 }));
  const terminal = await openShell(colibri, task);
  terminal.press("touch fix; exit", "Enter");
  await terminal.shows("a new revision");
  const mended = await colibri.finished(task);
  expect(mended).toMatchObject({ status: "done", ready: true, attempts: 1, revision: { number: 2, by: "operator" } });
  expect(git(repo, "log", "--format=%B", mended.branch)).not.toContain("Checkpoint");
});

test.each([
  ["is closed", (terminal) => terminal.tmux("respawn-window", "-k", "sh")],
  ["loses its daemon", (_terminal, colibri) => colibri.restart()],
])("a running agent is paused for a shell, and carries on when that %s", async (_name, end) => {
  const { colibri, start, repo } = await morning();
  const task = await start([`run: [ -e mine ] || { ${WAIT_FOR_RELEASE}; }`, "write: after after"]);
  await colibri.blocked(task);
  const terminal = await openShell(colibri, task);
  terminal.press("touch mine; echo made-$((6 * 7))", "Enter");
  await terminal.shows("made-42");
  await end(terminal, colibri);
  expect(filesOn(repo, (await colibri.finished(task)).branch)).toEqual(["README.md", "after", "mine"]);
});

test("attach needs a terminal, and an agent that has an interface", async () => {
  const { colibri, done } = await morning();
  const { id } = await done(["write: a a"]);
  expect((await colibri.cli("attach", id)).stderr).toContain("needs a terminal");
  await (await openTerminal(colibri, { command: `attach ${id}`, width: 200 })).shows(
    `For its files: colibri shell ${id}`,
  );
});

const LEAVE = { pi: "/quit", claude: "/exit", codex: "/quit" };

describe.each(Object.keys(LEAVE))("%s", (harness) => {
  const { shell } = PROGRAMS[harness];

  test("attach opens its own interface on the same conversation, gated and metered, and leaving hands it back", async () => {
    const script = [shell("echo marker-$((6 * 7)) | tee first"), shell(WAIT_FOR_RELEASE)];
    const byHand = [shell(BLOCKED), shell("echo typed > second"), { text: "Both were tried." }];
    const { colibri, model, lastSent } = await startWith(harness, (body) => {
      const sent = JSON.stringify(body);
      // Calls for a title or a suggestion have no tools.
      if (!body.tools?.length) return { text: "A title" };
      return script.shift() ?? ((sent.includes("Try these two") && byHand.shift()) || closing());
    });
    const repo = makeRepo();
    const task = await colibri.intake({ title: "Count the sheep", repo, verify: "true" });
    await colibri.blocked(task);
    const terminal = await openTerminal(colibri, { command: `attach ${task.id}`, width: 120, height: 50 });
    if (harness === "codex") await terminal.shows("Open restricted").then(() => terminal.confirms("Open restricted"));
    await terminal.shows(/marker-42|tee first|[Rr]an \d|Interrupted|released/);
    const say = async (text) => {
      // Codex takes an Enter that comes right after fast typing for part of a paste.
      terminal.tmux("set-buffer", text, ";", "paste-buffer", "-p");
      await terminal.shows(text);
      terminal.press("Enter");
    };
    await say("Try these two");
    await terminal.shows("Both were tried.");
    await say(LEAVE[harness]);
    const ended = await colibri.finished(task);
    expect(ended).toMatchObject({ ready: true, revision: { by: "agent" }, changes: { paths: ["first", "second"] } });
    expect(ended.costUsd).toBeCloseTo(model.requests.length * 0.0045, 6);
    for (const words of ["Count the sheep", "marker-42", "Try these two", "Both were tried."])
      expect(lastSent()).toContain(words);
    expect(
      (await colibri.call("decision.list", { taskId: task.id })).decisions.map(({ decision }) => decision),
    ).toContain("block");
  });
});
