import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isWithin } from "../../src/ground/host/files.ts";
import { run } from "../../src/ground/host/run.ts";
import { requireSqlite } from "../../src/ground/ledger/sqlite-version.ts";
import { bubblewrap } from "../../src/processes/runner/sandboxes/bubblewrap.ts";
import { jailThrough } from "../../src/processes/runner/sandboxes/jail.ts";
import { ELEVATORS, jailProgram, jailSetup } from "../../src/processes/runner/sandboxes/jail-setup.ts";
import { namespaceAdvice } from "../../src/processes/runner/sandboxes/namespace-advice.ts";
import { none } from "../../src/processes/runner/sandboxes/none.ts";
import { seatbelt } from "../../src/processes/runner/sandboxes/seatbelt.ts";
import { trial } from "../../src/processes/runner/sandboxes/trial.ts";
import { COLIBRI, ROOT } from "../support/colibri.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

// Neither system is here. These tests check what would be asked of them, with stand-ins for their programs.

function planned() {
  // A jail cannot show what is in the host's /tmp.
  const { TMPDIR = "/tmp" } = process.env;
  process.env.TMPDIR = "/var/tmp";
  const names = ["workspace", "home", "temp", "scratch", "control", "sockets"];
  const root = scratch({
    ...Object.fromEntries(names.map((name) => [`state/${name}/.keep`, ""])),
    "state/ledger": "",
    'to"ols/bin/cc': "",
    'to"ols/notes': "",
    'to"ols/source/secret': "",
    colibri: "",
  });
  process.env.TMPDIR = TMPDIR;
  const host = {
    ...Object.fromEntries(names.map((name) => [name, join(root, "state", name)])),
    self: join(root, "colibri"),
  };
  const tools = join(root, 'to"ols');
  const hidden = [join(root, "state"), join(tools, "source")];
  return {
    root,
    tools,
    plan: { host, readOnly: [tools, join(tools, "bin"), "/usr/bin", "/missing"], writable: [], hidden },
  };
}

test("the trial passes a sandbox that confines, and fails one that does not", async () => {
  expect(await trial(bubblewrap)).toBeUndefined();
  expect(await trial(none)).toBe("it can read a file outside");
});

test("the trial fails a sandbox in which git does not run, or which no signal reaches", async () => {
  const after = (text) => ({
    ...bubblewrap,
    wrap: (argv, plan) => bubblewrap.wrap(["/bin/sh", "-c", `${text}; exec "$@"`, "sh", ...argv], plan),
  });
  const program = (name, text) => `printf '#!/bin/sh\\n${text}\\n' > ~/${name}; chmod +x ~/${name}; PATH=~:$PATH`;
  expect(await trial(after(program("git", "exit 69")))).toBe("git does not run in it");
  expect(await trial(after(program("zsh", "exit 1")))).toBe("zsh cannot make a here-document");
  expect(await trial(after(`trap "" TERM; ${program("sleep", "exit 0")}`))).toContain("could not be stopped");
});

test.each([
  [{ "/.dockerenv": "", "/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1" }, "container"],
  [{ "/proc/sys/kernel/osrelease": "4.4.0-19041-Microsoft" }, "WSL 1"],
  [{ "/proc/sys/kernel/osrelease": "6.6.87.2-microsoft-standard-WSL2" }, "chroot"],
  [{ "/proc/sys/user/max_user_namespaces": "0" }, "max_user_namespaces="],
  [{ "/proc/sys/kernel/unprivileged_userns_clone": "0" }, "unprivileged_userns_clone=1"],
  [{ "/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1" }, "AppArmor"],
])("a machine with %j is told its own cure for missing namespaces", (files, words) => {
  expect(namespaceAdvice((path) => files[path], {})).toContain(words);
});

test("no query needs a later SQLite than macOS 14.2 has, and an older one is refused by name", () => {
  const later =
    /(?<![.\w])(concat(_ws)?|string_agg|jsonb\w*|json_pretty|unistr)\(|(group_concat|json_group_\w+)\([^()]*ORDER BY/;
  const files = [...new Bun.Glob("src/**/*.{ts,sql}").scanSync({ cwd: ROOT, absolute: true })];
  expect(files.filter((file) => later.test(readFileSync(file, "utf8")))).toEqual([]);
  expect(() => requireSqlite("3.39.5")).toThrow("macOS 14.2");
  expect(() => requireSqlite("3.43.2")).not.toThrow();
});

describe("the jail", () => {
  /** The privileged program with its fixed paths moved to a scratch directory, among programs that only take notes. */
  function installed(user = "colibri") {
    const at = scratch({ "system/bin/sh": "#!/bin/sh", "packages/bin/git": "", "packages/etc/secret": "", hints: "" });
    const noting = (name, rest = "") => [`bin/${name}`, `#!/bin/sh\necho "${name} $*" >> ${at}/log\n${rest}`];
    const script = jailProgram(user)
      .replace(/^PATH=/m, `PATH=${at}/bin:`)
      .replace(/^(system|packages|hints|jails)=.*/gm, `$1=${at}/$1`);
    writeFiles(at, {
      ...Object.fromEntries([
        noting("jail"),
        noting("ifconfig"),
        noting("umount"),
        noting("mount", '[ "$2" != devfs ] || : > "$6/null"'),
        noting("chroot", 'shift 7; exec "$@"'),
        noting("jexec", "exit 7"),
      ]),
      "bin/id": '#!/bin/sh\n[ "$2" = root ] && echo 0 || echo 900',
      program: script,
      log: "",
    });
    const log = () =>
      readFileSync(join(at, "log"), "utf8")
        .replace(new RegExp(`${at}/jails/\\d+`, "g"), "ROOT")
        .replace(/colibri_\d+/g, "NAME");
    return { at, program: join(at, "program"), log };
  }

  test("is built, entered as the service's user and taken down, and gives the command's exit code", async () => {
    const { at, program, log } = installed();
    const { plan, tools } = planned();
    const argv = jailThrough({ argv: ["env", "-i"] }, program).wrap(["make", "a b"], plan);
    expect(await run(argv, { env: { PATH: process.env.PATH, TOKEN: "it's" } })).toMatchObject({
      exitCode: 7,
      stderr: "",
    });

    const mounts = [...log().matchAll(/^mount -t nullfs -o (r[ow]),nosuid (.*) ROOT(.*)$/gm)].map((match) =>
      match.slice(1),
    );
    expect(mounts.filter(([mode]) => mode === "rw").map(([, , target]) => target)).toEqual([
      "/workspace",
      "/sandbox/home",
      "/tmp",
      "/sandbox/scratch",
    ]);
    expect(mounts).toContainEqual(["ro", plan.host.sockets, "/sandbox/sockets"]);
    expect(
      mounts
        .map(([, source]) => source)
        .filter((source) => source.startsWith(tools))
        .sort(),
    ).toEqual([`${tools}/bin`, `${tools}/notes`]);
    expect(log()).not.toContain(`${at}/packages/etc`);
    expect(log()).toMatch(
      /^jail -q -c name=NAME path=ROOT .*vnet=new .*\nifconfig -j NAME lo0 .*\njexec -u colibri -- NAME \/bin\/sh .* make a b\njail -q -R NAME$/m,
    );
    for (const [, , target] of mounts) expect(log()).toContain(`umount -f ROOT${target}\n`);

    const saved = join(
      plan.host.control,
      readdirSync(plan.host.control).find((name) => name.startsWith("environment")),
    );
    const restore = argv.slice(argv.indexOf("--") + 1, -4);
    const { stdout } = await run([...restore, saved, at, "sh", "-c", 'echo "$TOKEN $PWD"'], { env: {} });
    expect(stdout).toBe(`it's ${at}\n`);
    expect(argv.join()).not.toContain("it's");
  });

  test.each([
    [["rw", "SOURCE", "/etc", "--", "sh"], "lies within /etc"],
    [["rw", "SOURCE", "/usr", "--", "sh"], "would cover"],
    [["rw", "SOURCE", "/a", "rw", "SOURCE", "/a/link", "--", "sh"], "lies within /a"],
    [["rw", "SOURCE", "/a/../../..", "--", "sh"], "plain absolute path"],
    [["rw", "SOURCE", "/", "--", "sh"], "plain absolute path"],
    [["rw", "SOURCE", "", "--", "sh"], "plain absolute path"],
    [["rw", "SOURCE", "/a\n/b", "--", "sh"], "plain absolute path"],
    [["ro", "-osuid", "/a", "--", "sh"], "plain absolute path"],
    [["rw,suid", "SOURCE", "/a", "--", "sh"], "expected ro or rw"],
    [["ro", "/missing", "/a", "--", "sh"], "cannot reach"],
    [["allow.mount", "--", "sh"], "expected ro or rw"],
    [["--"], "expected a command"],
  ])("refuses %j", async (args, message) => {
    const { at, program, log } = installed();
    const { exitCode, stderr } = await run([program, ...args.map((arg) => arg.replace("SOURCE", at))]);
    expect([exitCode, stderr]).toEqual([125, expect.stringContaining(message)]);
    expect(log()).not.toMatch(/jail -q -c|jexec/);
    expect(log()).toEndWith("umount -f ROOT\n");
  });

  test("shows a stand-in in the place of another directory", () => {
    const { plan } = planned();
    const standIn = scratch();
    const argv = jailThrough(undefined).wrap(["make"], { ...plan, standIns: { "/home/me": standIn } });
    expect(argv.join(" ")).toContain(` rw ${standIn} /home/me `);
  });

  test("is never asked to mount a socket", () => {
    const { root, plan } = planned();
    using _listener = Bun.listen({ unix: `${root}/db.sock`, socket: { data() {} } });
    const argv = jailThrough(undefined).wrap(["make"], { ...plan, readOnly: [`${root}/db.sock`, `${root}/colibri`] });
    expect(argv.filter((word) => word.startsWith(`${root}/db`))).toEqual([]);
    expect(argv.join(" ")).toContain(` ro ${root}/colibri ${root}/colibri `);
  });

  test.each([0, 1])("lets its user signal into it only where the kernel has that parameter (%i)", async (code) => {
    const { at, program, log } = installed();
    writeFiles(at, { "bin/sysctl": `#!/bin/sh\nexit ${code}` });
    await run([program, "--", "sh"]);
    expect(/^jail -q -c .* (\S+)$/m.exec(log())[1]).toBe(code ? "sysvshm=new" : "allow.unprivileged_parent_tampering");
  });

  test("never runs a command as root", async () => {
    expect((await run([installed("root").program, "--", "sh"])).stderr).toContain("must not be root");
    expect(() => jailProgram("a;b")).toThrow();
  });

  test("takes down what a killed run left", async () => {
    const { at, program, log } = installed();
    writeFiles(at, { "jails/99999999.mounts": "/left\n" });
    await run([program, "--", "sh"]);
    expect(log()).toStartWith("jail -q -R NAME\numount -f ROOT/left\n");
  });

  test("has a set-up that is valid shell, and a program that the CLI prints", async () => {
    for (const elevator of ELEVATORS) {
      const setup = jailSetup("colibri", 900, elevator).join("\n");
      expect((await run(["sh", "-n", "-c", setup])).exitCode).toBe(0);
      expect(setup).toContain(/^system=(.*)/m.exec(jailProgram("colibri"))[1]);
    }
    expect((await run([COLIBRI, "jail-program", "colibri"])).stdout).toBe(jailProgram("colibri"));
    expect(await jailThrough(undefined).probe()).toMatch(/must not be root|None of doas.*base\.txz/s);
  });
});

describe("Seatbelt", () => {
  /** Reads the profile's rules on paths as Seatbelt is said to: the last that matches decides. */
  function permits(argv, operation, path) {
    const values = Object.fromEntries(
      argv.flatMap((arg) => (arg.startsWith("-DP") ? [arg.slice(2).split(/=(.*)/s)] : [])),
    );
    const rules = [...argv[2].matchAll(/\((allow|deny) ([^(]*)(?:\(remote unix-socket )?\(subpath \(param "(\w+)"\)/g)];
    return (
      rules.findLast(
        ([, , operations, name]) => operations.includes(operation) && isWithin(path, values[name]),
      )?.[1] === "allow"
    );
  }

  test("opens the plan's paths and no others", () => {
    const { root, tools, plan } = planned();
    const argv = seatbelt.wrap(["make"], plan);
    const access = (path) =>
      ["file-read*", "file-write*", "network-outbound"].map((operation) => permits(argv, operation, path));
    expect(argv[2]).toContain("(deny default)");
    expect(argv[2]).not.toContain(root);
    expect(argv.slice(-2)).toEqual(["--", "make"]);
    expect(access(`${plan.host.workspace}/a`)).toEqual([true, true, true]);
    expect(access(`${plan.host.sockets}/agent.sock`)).toEqual([true, false, true]);
    expect(access(`${plan.host.control}/gate.mjs`)).toEqual([true, false, false]);
    expect(access(`${tools}/bin/cc`)).toEqual([true, false, false]);
    for (const path of [`${tools}/source/secret`, `${root}/state/colibri.sock`, "/Users/me/.ssh"]) {
      expect(access(path)).toEqual([false, false, false]);
    }
  });

  test("opens an approved path that does not exist yet, and not its neighbours", () => {
    const { root, plan } = planned();
    const argv = seatbelt.wrap(["make"], { ...plan, writable: [`${root}/new/file`] });
    expect(["file", "other"].map((name) => permits(argv, "file-write*", `${root}/new/${name}`))).toEqual([true, false]);
  });

  test("lets out to a forwarded socket, and not to its neighbours", () => {
    const { root, plan } = planned();
    using _listener = Bun.listen({ unix: `${root}/db.sock`, socket: { data() {} } });
    const argv = seatbelt.wrap(["make"], { ...plan, readOnly: [`${root}/db.sock`] });
    expect(["db", "other"].map((name) => permits(argv, "network-outbound", `${root}/${name}.sock`))).toEqual([
      true,
      false,
    ]);
  });

  test("lets out only to its own relays", () => {
    const { plan } = planned();
    const outbound = (argv) => seatbelt.wrap(argv, plan)[2].match(/remote ip "[^"]*"/g);
    expect(outbound(["make"])).toBeNull();
    expect(outbound([plan.host.self, "relay", '{"ports":{"4001":"a"}}', "make"])).toEqual([
      'remote ip "localhost:4001"',
    ]);
  });

  test("shows Xcode's licence and no other preferences, and has shared memory only for services", () => {
    const { plan } = planned();
    const relayed = (services) =>
      seatbelt.wrap([plan.host.self, "relay", JSON.stringify({ ports: {}, services })], plan);
    const reads = (name) => permits(relayed({}), "file-read*", `/Library/Preferences/${name}.plist`);
    expect(["com.apple.dt.Xcode", "com.example"].map(reads)).toEqual([true, false]);
    expect(relayed({})[2]).not.toMatch(/ipc-sysv|\(allow user-preference-read\)/);
    expect(relayed({ postgres: {} })[2]).toContain("ipc-sysv-shm");
  });

  test("says so where it is missing", async () => {
    expect(await seatbelt.probe()).toEqual(
      existsSync("/usr/bin/sandbox-exec") ? undefined : expect.stringContaining("missing"),
    );
  });
});
