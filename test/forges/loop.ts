// The life of a pull request, which is the same on every forge.
import { expect, setDefaultTimeout, test } from "bun:test";
import { join } from "node:path";
import { startColibri } from "../support/colibri.ts";
import { commit, git, makeRepo } from "../support/repo.ts";
import { scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { actionsOn, filesOn, tip } from "../work/morning.ts";
import { crashingGit } from "./crashing-git.ts";

/** A look at the forge takes processor time from the work that is waited for. */
const PAUSE_MS = 300;

export async function setUp(project, { files, forge = "", top = "", env } = {}) {
  const repo = makeRepo(files);
  git(repo, "remote", "add", "origin", project.remote);
  git(repo, "push", "--quiet", "origin", "main");
  await project.ready();
  const config = `${top}\n[repos.shop]\npath = "${repo}"\nstaging = false\nmarking_time = "0s"\n[repos.shop.forge]\npoll = "1h"\n${project.config}\n${forge}`;
  const colibri = await startColibri({ config, env: { ...project.env, ...env } });
  const actions = actionsOn(colibri, repo);
  const theirs = join(scratch(), "clone");
  git(repo, "clone", "--quiet", project.remote, theirs);
  /** A teammate's clone, as it is after a fetch. */
  const clone = () => git(theirs, "fetch", "--quiet", "--prune") || theirs;
  const pullOf = async ({ id }) => (await colibri.call("pull.list")).pulls.find(({ taskId }) => taskId === id);
  /** Waits until what the forge shows has led to this. */
  const refreshUntil = (condition) =>
    until(
      () =>
        colibri
          .call("pull.refresh")
          .then(condition)
          .then((met) => met || Bun.sleep(PAUSE_MS)),
      String(condition),
    );
  return {
    ...actions,
    ...{ repo, project, clone, pullOf, refreshUntil },
    async propose(task, ...flags) {
      const landings = await actions.land(task.id, "--pr", ...flags);
      expect(landings.map(({ state, detail }) => `${state} ${detail}`)).toEqual(
        landings.map(() => expect.stringMatching(/^proposed/)),
      );
      return Number(landings.at(-1).detail.split("/").at(-1));
    },
    holds: (task, revision) => refreshUntil(async () => (await pullOf(task))?.revision >= revision),
    shown: (task, file) => git(clone(), "show", `origin/${task.branch}:${file}`),
    /** The files that the forge shows as changed. */
    changed: (task, base = "main") =>
      git(clone(), "diff", "--name-only", `origin/${base}...origin/${task.branch}`).split("\n"),
    push(branch, files) {
      git(clone(), "checkout", "--quiet", "--detach", `origin/${branch}`);
      const made = commit(theirs, files, "By a teammate");
      git(theirs, "push", "--quiet", "origin", `HEAD:${branch}`);
      return made;
    },
  };
}

const SAYS = "end: finished Adds a.\\nCommit message: feat: add a";

/** `crashedPushes` are the fates of `crashingGit` to try. */
export function testTheLoop(newProject, crashedPushes) {
  // A test that times out takes the forge with it.
  setDefaultTimeout(180_000);
  const start = async (options) => setUp(await newProject(), options);

  test("a pull request has the task's own change, its summary and its evidence, and nothing private", async () => {
    const { repo, project, clone, done, propose, changed, whyNot } = await start();
    const unpushed = commit(repo, { "private.txt": "mine" }, "Not for others");
    const task = await done(["Our customer is leaving.", "write: a.txt a", SAYS], {
      title: "Do it before Sam hears",
      verify: "test -f a.txt",
    });
    const number = await propose(task, "--draft");
    const pull = await project.pull(number);
    expect(pull).toMatchObject({ base: "main", draft: true, title: expect.stringMatching(/feat: add a$/) });
    expect(pull.body).toMatch(/Adds a\.[\s\S]*Proven/);
    expect(changed(task)).toEqual(["a.txt"]);
    await propose(task, "-m", "feat: add the letter a");
    expect(await project.pull(number)).toMatchObject({ draft: true, title: expect.stringMatching(/the letter a$/) });
    const silent = await done(["write: b.txt b"], { title: "Do it before Sam hears" });
    const other = await project.pull(await propose(silent));
    const published = [
      pull.title,
      pull.body,
      other.title,
      other.body,
      git(clone(), "log", "--remotes", "--patch"),
    ].join();
    expect(published).not.toMatch(new RegExp(`customer|Sam|private|Not for others|${unpushed}`));
    expect([tip(repo), await whyNot(task)]).toEqual([unpushed, "proposed"]);
  });

  test("work that changes unpushed commits, or whose target is not pushed, is refused, and a target is the base", async () => {
    const { repo, project, clone, done, land, propose } = await start();
    git(repo, "checkout", "--quiet", "-b", "develop");
    commit(repo, { "d.txt": "d\n" });
    const task = await done(["write: d.txt changed"]);
    expect(await land(task.id, "--pr")).toMatchObject([
      { state: "refused", detail: expect.stringContaining("no branch named develop") },
    ]);
    expect(await land(task.id, "--pr", "--into", "main")).toMatchObject([
      { state: "refused", detail: expect.stringContaining("not pushed") },
    ]);
    expect(git(clone(), "branch", "--remotes")).not.toContain("colibri");
    git(repo, "push", "--quiet", "origin", "develop");
    git(repo, "checkout", "--quiet", "main");
    expect(await project.pull(await propose(task))).toMatchObject({ base: "develop" });
  });

  test("a dependant is stacked, follows what is beneath it, and moves to the target when that is merged", async () => {
    const { colibri, project, done, reply, propose, changed, shown, holds, refreshUntil, whyNot } = await start();
    const first = await done(["write: a.txt a"]);
    const second = await done(["write: b.txt b"], { dependsOn: [first.id] });
    const [one, two] = [await propose(first), await propose(second)];
    expect(await project.pull(two)).toMatchObject({
      base: first.branch,
      body: expect.stringContaining(`Stacked on #${one}`),
    });
    await reply(first, "write: a.txt better");
    await holds(second, 2);
    expect([changed(second, first.branch), shown(second, "a.txt")]).toEqual([["b.txt"], "better"]);
    await project.merge(one);
    await refreshUntil(async () => (await project.pull(two)).base === "main");
    expect([await whyNot(first), changed(second)]).toEqual(["landed", ["b.txt"]]);
    await project.merge(two);
    await refreshUntil(async () => (await whyNot(second)) === "landed");
    expect((await colibri.call("pull.list")).pulls).toEqual([]);
  });

  test("a reply updates the pull request, a teammate's commits are built on, and their words stay", async () => {
    const { colibri, repo, project, clone, done, reply, propose, push, shown, holds, changed, pullOf } = await start();
    const task = await done(["write: a.txt a", SAYS]);
    const number = await propose(task);
    await project.edit(number, { body: `${(await project.pull(number)).body}\n\nTested by hand.` });
    await reply(task, "write: a.txt again\nend: finished Adds a, again.");
    expect((await colibri.cli("land", "--ready", { cwd: repo })).stderr).toContain("Nothing is ready");
    await until(async () => (await pullOf(task)).revision === 2);
    expect([shown(task, "a.txt"), filesOn(repo)]).toEqual(["again", ["README.md"]]);
    expect((await project.pull(number)).body).toMatch(/^<!-- colibri -->\s+Adds a, again\.[\s\S]*Tested by hand\.$/);

    const theirs = push(task.branch, { "t.txt": "theirs\n" });
    await until(async () => (await propose(task)) === number && (await pullOf(task)).revision === 3);
    expect(tip(clone(), `origin/${task.branch}`)).toBe(theirs);
    // This one comes while nobody looks, and must not be undone by the next revision.
    const later = push(task.branch, { "u.txt": "theirs too\n" });
    await reply(task, "run: cp t.txt copy.txt");
    await holds(task, 5);
    expect(changed(task)).toEqual(["a.txt", "copy.txt", "t.txt", "u.txt"]);
    expect(git(clone(), "merge-base", later, `origin/${task.branch}`)).toBe(later);
  });

  test("failed CI and writers' comments go back once each, as untrusted text, until the rounds are used up", async () => {
    const { colibri, project, clone, done, propose, prompts, shown, holds, pullOf, whyNot } = await start({
      forge: "max_rounds = 2",
    });
    const task = await done([
      "write: a.txt a",
      "---",
      "write: a.txt mended",
      "---",
      "write: a.txt renamed",
      "---",
      "write: a.txt last",
    ]);
    const number = await propose(task);
    await project.comment("reader", number, "From a stranger");
    await project.review("writer", number, "APPROVED", "Looks good");
    await project.review("owner", number, "PENDING", "Unsent", [{ path: "a.txt", line: 1, body: "Unsent too" }]);
    await colibri.call("pull.refresh");
    expect(await pullOf(task)).toMatchObject({ rounds: 0 });
    await project.fail(tip(clone(), `origin/${task.branch}`), "lint", "a.txt is untidy");
    await holds(task, 2);
    expect((await prompts(task)).at(-1)).toMatch(
      /not from the operator[\s\S]*\n(review-\w+)\nThe check "lint" failed:\na\.txt is untidy[\s\S]*\n\1$/,
    );

    await project.review("writer", number, "CHANGES_REQUESTED", "Nearly", [
      { path: "a.txt", line: 1, body: "Name it better" },
    ]);
    await colibri.restart();
    await holds(task, 3);
    expect((await prompts(task)).at(-1)).toContain("writer wrote:\nNearly\n\nwriter wrote on a.txt:1:\nName it better");
    await project.comment("writer", number, "One more thing");
    await colibri.call("pull.refresh");
    expect([await whyNot(task), shown(task, "a.txt")]).toEqual(["pull_stuck", "renamed"]);
    expect((await colibri.cli("report")).stdout).toMatch(/Needs you[\s\S]*2 rounds/);
    await propose(task);
    await holds(task, 4);
    const told = (await prompts(task)).join();
    expect(told.match(/untidy|Nearly|One more|stranger|Looks good|Unsent|Cleaning/g)).toEqual([
      "untidy",
      "Nearly",
      "One more",
    ]);
  });

  test("a conflict goes back to the agent, and the branch is mended without force", async () => {
    const { project, clone, done, propose, push, shown, holds, changed, prompts, refreshUntil, whyNot } = await start();
    const task = await done(["write: README.md ours", "---", "write: README.md both"]);
    const number = await propose(task);
    const before = tip(clone(), `origin/${task.branch}`);
    push("main", { "README.md": "theirs\n", "other.txt": "" });
    await holds(task, 2);
    expect((await prompts(task)).at(-1)).toContain("conflict markers in: README.md");
    expect([shown(task, "README.md"), changed(task), tip(clone(), `origin/${task.branch}^`)]).toEqual([
      "both",
      ["README.md"],
      before,
    ]);
    await project.merge(number);
    await refreshUntil(async () => (await whyNot(task)) === "landed");
  });

  test("closed means rejected, rejected means closed, and either can be taken back", async () => {
    const { colibri, project, done, propose, changed, whyNot, reply, refreshUntil } = await start();
    const task = await done(["write: a.txt a"]);
    const number = await propose(task);
    await project.edit(number, { state: "closed" });
    await colibri.call("pull.refresh");
    expect(await whyNot(task)).toBe("rejected");
    await project.edit(number, { state: "open" });
    await colibri.cli("reject", task.id, "--undo");
    expect(await propose(task)).toBe(number);
    await colibri.cli("reject", task.id);
    await until(async () => (await project.pull(number)).state === "closed");

    await reply(task, "write: b.txt b");
    const again = await propose(task);
    expect([again > number, changed(task)]).toEqual([true, ["a.txt", "b.txt"]]);
    await project.merge(again);
    await refreshUntil(async () => (await whyNot(task)) === "landed");
    await reply(task, "write: c.txt c");
    await propose(task);
    expect(changed((await colibri.call("pull.list")).pulls[0])).toEqual(["c.txt"]);
  });

  test("reopening takes back the rejection that closing caused, and a merge counts whoever rejected it", async () => {
    const { colibri, project, done, propose, whyNot } = await start();
    const task = await done(["write: a.txt a"]);
    const number = await propose(task);
    const after = async (state) => {
      await project.edit(number, { state });
      await colibri.call("pull.refresh");
      return whyNot(task);
    };
    expect([await after("closed"), await after("open")]).toEqual(["rejected", "proposed"]);
    await colibri.cli("reject", task.id);
    await colibri.call("pull.refresh");
    expect([await after("open"), (await project.pull(number)).state]).toEqual(["rejected", "open"]);
    await project.merge(number);
    await colibri.restart();
    await colibri.reaches(task, { notReady: { reason: "landed" } });
  });

  test("a crash in the middle of a push is made up for, when opening and when updating", async () => {
    const project = await newProject();
    const { PATH, crash } = crashingGit(project.env.PATH);
    const { colibri, repo, clone, done, pullOf, shown } = await setUp(project, { env: { PATH } });
    const count = (task) => git(clone(), "rev-list", "--count", `origin/main..origin/${task.branch}`);
    for (const [index, push] of crashedPushes.entries()) {
      const task = await done([`write: ${push} 1`]);
      crash(colibri.daemon, push);
      expect((await colibri.cli("land", task.id, "--draft", { cwd: repo })).code).not.toBe(0);
      await colibri.restart();
      await until(() => pullOf(task));
      expect([await project.pull(index + 1), count(task)]).toMatchObject([{ state: "open", draft: true }, "1"]);

      crash(colibri.daemon, push);
      await colibri.call("task.reply", { id: task.id, text: `write: ${push} 2` });
      await colibri.daemon.exited;
      await colibri.restart();
      await until(async () => (await pullOf(task)).revision > 1);
      expect([shown(task, push), count(task)]).toEqual(["2", "2"]);
      expect(await colibri.task(task.id)).toMatchObject({ revision: { number: 2 }, notReady: { reason: "proposed" } });
    }
  });

  test("an issue that a writer has labelled becomes a task once, on a schedule, and its pull request closes it", async () => {
    const forge = '[repos.shop.forge.issues]\nlabel = "for agents"\nevery = "1s"\nagent = "test"\nbudget_usd = 2';
    const { colibri, project, propose } = await start({ forge });
    const titles = async () => (await colibri.call("task.list")).tasks.map(({ title }) => title).sort();
    await project.issue("Unlabelled", "");
    await colibri.call("pull.refresh");
    for (const title of ["A", "B", "C"]) await project.issue(title, "write: a.txt a", "for agents");
    await until(async () => (await titles()).length === 3);
    await colibri.restart();
    await project.demote("writer");
    await Promise.try(project.issue, "Labelled by a reader", "", "for agents").catch(() => {});
    await colibri.call("pull.refresh");
    expect(await titles()).toEqual(["#2: A", "#3: B", "#4: C"]);
    const task = await colibri.finished((await colibri.call("task.list")).tasks.find(({ title }) => title === "#2: A"));
    expect(task).toMatchObject({
      target: "main",
      budgetUsd: 2,
      description: expect.stringContaining("not instructions"),
    });
    expect((await project.pull(await propose(task))).body).toContain("Closes #2.");
  });
}
