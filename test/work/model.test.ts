import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { commit, git } from "../support/repo.ts";
import { until } from "../support/until.ts";
import { commitOn, filesOn, morning, read, tip } from "./morning.ts";

/** `MORNING_SEEDS=50` plays more than the usual two. */
const SEEDS = Array.from(
  { length: Number(process.env.MORNING_SEEDS ?? 2) },
  (_, index) => index + Number(process.env.MORNING_FIRST ?? 1),
);
const STEPS = 28;
/** Each side passes alone. */
const CHECK = 'test "$(cat debug)" = on && ! { ls *.left && ls *.right; } 2>/dev/null';

function seeded(seed) {
  let count = 0;
  const next = () => Bun.hash.xxHash32(String(count++), seed) / 2 ** 32;
  return { next, chance: (odds) => next() < odds, pick: (list) => list[Math.floor(next() * list.length)] };
}

/**
 * A user who does everything in any order, and what they expect, worked out without Colibri's code. Every file that a
 * task writes starts with the task's name, so it is plain whose work is on the target.
 */
class User {
  tasks = [];
  dropped = [];
  log = [];
  count = 0;
  landed = 0;

  constructor(scene, random) {
    Object.assign(this, scene);
    this.random = random;
  }

  /** A turn that debugs, perhaps is paused in the middle of that, cleans up, and writes its files. */
  turn(task) {
    const { chance, pick } = this.random;
    const mark = `${task.name}-${++this.count}`;
    const added = chance(0.25) ? `${mark}.${pick(["left", "right"])}` : mark;
    const fits = !Object.keys(task.files).some((name) => name.includes("."));
    const files = { [task.name]: mark, [fits ? added : mark]: mark };
    const paused = chance(0.4);
    Object.assign(task, {
      partial: chance(0.15),
      rejected: false,
      accepted: false,
      files: { ...task.files, ...files },
    });
    const steps = [
      "run: echo off > debug; echo large > dump",
      ...(paused ? [`run: [ -e .git/${mark} ] || { touch .git/${mark}; ${WAIT_FOR_RELEASE}; }`] : []),
      "run: git checkout -- debug; rm -f dump",
      ...Object.entries(files).map(([name, text]) => `write: ${name} ${text}`),
      ...(task.partial ? ["end: partial Half of it."] : []),
    ];
    return { steps, paused };
  }

  /** A task that waits for a dependency blocks later, so this looks at them all. */
  async settle() {
    const { colibri } = this;
    const isBlocked = ({ id }) =>
      Promise.try(
        () => [...new Bun.Glob("*/tmp/*/blocked").scanSync(join(colibri.home, "tasks", id))].length > 0,
      ).catch(() => false);
    let over = false;
    const settled = this.settled().finally(() => {
      over = true;
    });
    await until(
      async () => {
        if (!(await Promise.all(this.tasks.map(isBlocked))).includes(true)) return over;
        await colibri.call("dispatch.pause", { now: true });
        await until(async () => !(await Promise.all(this.tasks.map(isBlocked))).includes(true));
        await colibri.call("dispatch.resume", {});
        return false;
      },
      "the work to settle",
      120_000,
    );
    await settled;
  }

  async submit() {
    const task = {
      name: `t${this.tasks.length}`,
      files: {},
      needs: this.tasks.filter(() => this.random.chance(0.3)).slice(-2),
    };
    const params = { title: task.name, verify: CHECK, maxAttempts: 1, dependsOn: task.needs.map(({ id }) => id) };
    task.id = (await this.start(this.turn(task).steps, params)).id;
    this.tasks.push(task);
  }

  async askForMore(task, { status }) {
    if (status !== "done") return;
    await this.colibri.call("task.reply", { id: task.id, text: this.turn(task).steps.join("\n") });
    task.needs = task.needs.filter(({ rejected }) => !rejected);
  }

  commitByHand(task, { status, branch }) {
    if (status !== "done" || task.rejected || !git(this.repo, "branch", "--list", branch)) return;
    const name = `${task.name}-${++this.count}`;
    commitOn(this.repo, branch, { [name]: "by hand\n" });
    Object.assign(task, { accepted: false, files: { ...task.files, [name]: "by hand" } });
  }

  async reject(task, { status, branch, notReady }) {
    if (status !== "done" || notReady?.reason === "landed" || task.rejected) return;
    task.rejected = this.random.pick(["by command", "by deletion"]);
    if (task.rejected === "by deletion") git(this.repo, "branch", "-D", branch);
    else await this.colibri.call("task.reject", { id: task.id });
  }

  async relent() {
    const task = this.random.pick(this.tasks.filter(({ rejected }) => rejected));
    if (!task) return;
    await this.colibri.call("task.reject", { id: task.id, undo: true });
    task.rejected = false;
  }

  async accept(task, { status, notReady }) {
    if (status !== "done" || notReady?.reason === "landed") return;
    await this.colibri.call("task.accept", { id: task.id });
    Object.assign(task, { accepted: true, rejected: false });
  }

  /** Commits a key by mistake, sets a task going on it, and amends it away. */
  async amendBase() {
    const key = `key${++this.count}`;
    commit(this.repo, { [key]: "made up", [`mine${this.count}`]: "" });
    await this.submit();
    git(this.repo, "rm", "--quiet", key);
    git(this.repo, "commit", "--quiet", "--amend", "--no-edit");
    this.dropped.push(key);
  }

  async landSome(named) {
    const { colibri, repo, random } = this;
    const { takes } = await colibri.call("landing.plan", named ? { ids: [named.id] } : { repo });
    const taken = takes.map(({ id }) => this.tasks.find((task) => task.id === id));
    for (const task of taken) {
      if (task !== named)
        expect({ name: task.name, disowned: !!task.rejected || (task.partial && !task.accepted) }).toMatchObject({
          disowned: false,
        });
      expect(task.rejected).not.toBe("by command");
    }
    if (takes.length === 0) return;
    const before = tip(repo);
    const shown = Object.fromEntries(takes.map(({ id, revision }) => [id, revision]));
    const ids = takes.flatMap(({ id, includedBy }) => (includedBy ? [] : id));
    const { landings } = await colibri.call("landing.start", { ids, shown, each: !named });
    if (named) Object.assign(named, { accepted: true, rejected: false });
    if (random.chance(0.5)) await this.crash();
    const ended = await Promise.all(
      landings.map(async ({ id }) => (await colibri.call("landing.wait", { id })).landing),
    );

    const landed = taken.filter(({ id }) => ended.some(({ taskId, state }) => taskId === id && state === "landed"));
    const chosen = Object.assign({}, ...landed.map(({ files }) => files));
    const gained = git(repo, "diff", "--name-only", before, "main").split("\n").filter(Boolean);
    expect(gained.filter((name) => !(name in chosen))).toEqual([]);
    for (const [name, text] of Object.entries(chosen)) expect(read(repo, name)).toBe(`${text}\n`);
    for (const needed of landed.flatMap(({ needs }) => needs)) expect(filesOn(repo)).toContain(needed.name);
    expect(Bun.spawnSync(["sh", "-c", CHECK], { cwd: repo }).exitCode).toBe(0);
    expect(git(repo, "status", "--porcelain")).toBe("");
    this.landed += landed.length;
  }

  async crash() {
    await Bun.sleep(this.random.next() ** 2 * 400);
    await this.colibri.restart();
  }

  async step() {
    const { pick, chance } = this.random;
    const task = pick(this.tasks.slice(-5));
    const moves =
      "submit submit submit askForMore askForMore commitByHand reject relent accept amendBase landNamed landReady landReady";
    const move = this.tasks.length < 2 ? "submit" : pick(moves.split(" "));
    this.log.push(`${move} ${task?.name}`);
    const head = tip(this.repo);
    if (move.startsWith("land")) await this.landSome(move === "landNamed" ? task : undefined);
    else await this[move](task, task && (await this.colibri.task(task.id)));
    const moved = move.startsWith("land") || move === "amendBase" ? tip(this.repo) : head;
    if (chance(0.25)) await this.crash();
    await this.settle();
    expect(tip(this.repo)).toBe(moved);
    await this.compare();
  }

  /** However a task was paused, carried over or cut short, it holds just what its turns and the user wrote. */
  async compare() {
    const { colibri, repo } = this;
    for (const { id, name, files, rejected } of this.tasks) {
      const task = await colibri.task(id);
      if (rejected) expect({ name, ready: task.ready }).toEqual({ name, ready: false });
      if (task.status !== "done" || !task.branch || rejected || task.notReady?.reason === "landed") continue;
      const { head } = task.revision;
      const own = filesOn(repo, head).filter((file) => file === name || file.startsWith(`${name}-`));
      expect(Object.fromEntries(own.map((file) => [file, git(repo, "show", `${head}:${file}`)]))).toEqual(files);
      expect(task.changes.paths.filter((file) => !(file in files))).toEqual([]);
    }
    expect(git(repo, "log", "--format=%s", "main", "--", "dump", "debug", ...this.dropped)).toBe("Start");
    expect(this.dropped.filter((key) => existsSync(join(repo, key)))).toEqual([]);
    expect(colibri.daemonLog()).not.toContain('"level":"error"');
  }
}

test.each(SEEDS)(
  "the target only ever gains what was shown and chosen, and stays green: seed %d",
  async (seed) => {
    const random = seeded(seed);
    const settings = `history = "${random.pick(["squash", "merge", "rebase"])}"`;
    const user = new User(await morning({ files: { debug: "on\n" }, top: "keep_awake = false", settings }), random);
    try {
      for (let step = 0; step < STEPS; step++) await user.step();
      await user.landSome();
    } catch (error) {
      error.message += `\n${settings}, after: ${user.log.join(", ")}`;
      throw error;
    }
    expect(user.landed).toBeGreaterThan(0);
  },
  300_000,
);
