import { expect, test } from "bun:test";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { chatModel, withAgent } from "../support/chat-model.ts";
import { Colibri, processesWith, startColibri, WAIT_FOR_RELEASE } from "../support/colibri.ts";
import { makeRepo } from "../support/repo.ts";
import { onCleanup, scratch } from "../support/scratch.ts";
import { until } from "../support/until.ts";

/** A PATH with a shell and git, and no bubblewrap. */
function pathWithoutSandbox() {
  const bin = scratch();
  for (const name of ["sh", "git", "sleep", "touch", "setsid"]) symlinkSync(Bun.which(name), join(bin, name));
  return bin;
}

/** A `sleep` that the test can find by its argument. */
function uniqueSleep() {
  const seconds = `100.${Math.floor(Math.random() * 1e9)}`;
  return { text: `sleep ${seconds}`, count: () => processesWith(seconds).length };
}

test("only the workspace, home and temp can be written, and nothing private can be read", async () => {
  const home = scratch({ ".ssh/planted": "secret" });
  const colibri = await startColibri({ env: { HOME: home, DATABASE_PASSWORD: "secret" } });
  const repo = makeRepo();
  const hidden = [
    join(home, ".ssh/planted"),
    join(repo, "README.md"),
    colibri.socket,
    join(colibri.home, "config.toml"),
    "/etc/shadow",
  ];
  const { output } = await colibri.shell(
    `for place in . $HOME $TMPDIR / /usr /etc /sandbox/control /sandbox/objects /sandbox/sockets; do test -w $place && echo writable $place; done
     for path in ${hidden.join(" ")}; do test -e $path && echo visible $path; done
     echo "[$DATABASE_PASSWORD]"`,
    { repo },
  );
  expect(output).toBe("writable .\nwritable /sandbox/home\nwritable /tmp\n[]\n");
});

test("the sandbox has a loopback of its own, and the host's is out of reach", async () => {
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("host") });
  onCleanup(() => server.stop(true));
  const script = `
    const get = () => fetch("http://127.0.0.1:${server.port}").then((reply) => reply.text(), () => "unreachable");
    console.log(await get());
    Bun.serve({ hostname: "127.0.0.1", port: ${server.port}, fetch: () => new Response("own") }).unref();
    console.log(await get());`;
  const colibri = await startColibri();
  const task = await colibri.finished(colibri.intake({ command: [process.execPath, "-e", script] }));
  expect(await colibri.output(task.id)).toBe("unreachable\nown\n");
});

test("toolchains under home work, and the credentials beside them stay hidden", async () => {
  const home = scratch({
    ".nvm/versions/node/v1/bin/tool-a": '#!/bin/sh\ncat "$(dirname "$0")/../lib/data"\n',
    ".nvm/versions/node/v1/lib/data": "nvm\n",
    ".pyenv/shims/tool-b": '#!/bin/sh\ncat "$PYENV_ROOT/versions/1/data"\n',
    ".pyenv/versions/1/data": "pyenv\n",
    ".cargo/bin/tool-c": '#!/bin/sh\ncat "$RUSTUP_HOME/toolchains/1/data"\n',
    ".rustup/toolchains/1/data": "cargo\n",
    ".cargo/credentials.toml": "planted",
    ".local/bin/tool-d": "#!/bin/sh\necho local\n",
    ".local/share/keyrings/planted": "planted",
  });
  const bins = [".nvm/versions/node/v1/bin", ".pyenv/shims", ".cargo/bin", ".local/bin", ""].map((bin) =>
    join(home, bin),
  );
  const colibri = await startColibri({ env: { HOME: home, PATH: `${bins.join(":")}:/usr/bin:/bin` } });
  const { output } = await colibri.shell(`tool-a; tool-b; tool-c; tool-d; grep -rl planted ${home}`);
  expect(output).toBe("nvm\npyenv\ncargo\nlocal\n");
});

test("a company's own certificate authorities are trusted in the sandbox too", async () => {
  const colibri = await startColibri({ env: { NODE_EXTRA_CA_CERTS: join(scratch({ "ca.pem": "ours" }), "ca.pem") } });
  expect((await colibri.shell("cat $NODE_EXTRA_CA_CERTS")).output).toBe("ours");
});

test("the checkout is hidden even beneath a path that is shown", async () => {
  const repo = makeRepo();
  const parent = join(repo, "..");
  await Bun.write(join(parent, "shown"), "");
  const colibri = await startColibri({ config: `repos.a = { path = "${repo}", mounts = ["${parent}"] }` });
  expect((await colibri.shell(`cd ${parent}; find . -type f`, { repo })).output).toBe("./shown\n");
});

test("an agent's socket gives it none of the operator's methods", async () => {
  const colibri = await startColibri();
  const calls = ["status", "task.list", "task.intake", "daemon.stop", "attempt.attach", "attempt.report"];
  const { output } = await colibri.shell(
    calls.map((method) => `/sandbox/bin/colibri call ${method}; echo "exit $?"`).join("\n"),
  );
  expect(output.match(/exit \d/g)).toEqual(calls.map(() => "exit 5"));
});

test("with no sandbox an agent is refused, and the operator's own command runs, marked so", async () => {
  const { config, env } = withAgent(chatModel([{ text: "hi" }]), "pi");
  const colibri = await startColibri({ config, env: { ...env, PATH: pathWithoutSandbox() } });
  const refused = await colibri.finished(colibri.intake());
  expect(refused).toMatchObject({ status: "failed", reason: "no_sandbox" });
  expect(refused.detail).toContain("apt-get install bubblewrap");
  const repo = makeRepo();
  expect(await colibri.shell("touch a", { repo })).toMatchObject({
    status: "done",
    confinement: "none",
    changes: { files: 1 },
  });
  expect(await colibri.finished(colibri.script(["write: a 1"], { repo }))).toMatchObject({
    status: "done",
    confinement: "none",
  });
  expect((await colibri.cli("status")).stdout).toContain("bubblewrap is not installed");
});

test.each([
  ["in the sandbox", ""],
  ["with none", 'sandbox = "none"'],
])("cancel ends the whole tree %s, and saves the work", async (_, config) => {
  const colibri = await startColibri({ config });
  const sleep = uniqueSleep();
  const text = `touch a; setsid ${sleep.text} & (trap '' TERM; ${sleep.text}) & trap 'touch said-goodbye; exit' TERM; wait`;
  const task = await colibri.intake({ repo: makeRepo(), command: ["sh", "-c", text] });
  await until(() => sleep.count() === 2);
  const { tasks } = await colibri.json("cancel", task.id);
  expect(tasks).toMatchObject([{ status: "cancelled", changes: { paths: ["a", "said-goodbye"] } }]);
  expect(sleep.count()).toBe(0);
});

test("a deadline stops the attempt, and nothing outlives a command that ends", async () => {
  const colibri = await startColibri();
  const sleep = uniqueSleep();
  expect(await colibri.shell(`trap '' TERM; ${sleep.text}`, { timeoutSeconds: 0.5 })).toMatchObject({
    reason: "timeout",
  });
  expect(await colibri.shell(`setsid ${sleep.text} &`)).toMatchObject({ status: "done" });
  expect(sleep.count()).toBe(0);
});

test("a flood of output is capped, and its end is kept", async () => {
  const colibri = await startColibri({ config: 'log_limit = "200KB"' });
  const task = await colibri.shell("yes flood | head -c 50000000; echo the end");
  expect(task.output).toEndWith("the end\n");
  expect(task.output.length).toBeLessThan(300_000);
  expect((await colibri.events(task.id)).find(({ type }) => type === "note").text).toContain("too fast");
});

test("stop leaves agents running for the next daemon, and stop --agents saves and ends them", async () => {
  const colibri = new Colibri();
  await colibri.start();
  const agent = await colibri.script(["run: echo once >> a", `run: ${WAIT_FOR_RELEASE}`], { repo: makeRepo() });
  const command = await colibri.intake({ command: ["sh", "-c", WAIT_FOR_RELEASE] });
  await Promise.all([colibri.blocked(agent), colibri.blocked(command)]);
  expect(await colibri.json("stop")).toEqual({ stopped: true, running: 2 });
  expect(existsSync(colibri.socket)).toBe(false);
  await colibri.start();
  expect(await colibri.json("stop", "--agents")).toEqual({ stopped: true, running: 0 });
  await until(() => colibri.runners().length === 0);

  await colibri.start();
  expect(await colibri.task(command.id)).toMatchObject({ status: "failed", reason: "interrupted" });
  await colibri.release(agent);
  expect(await colibri.finished(agent)).toMatchObject({ status: "done", attempts: 2 });
  expect(readFileSync(join(colibri.workspaceOf(agent), "a"), "utf8")).toBe("once\n");
});
