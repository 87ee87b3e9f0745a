import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { resolvePaths } from "../../../../../ground/config/paths.ts";
import { isLocked } from "../../../../../ground/host/lock.ts";
import { run } from "../../../../../ground/host/run.ts";
import { SELF } from "../../../../../ground/host/self.ts";
import { ColibriError } from "../../../../../ground/protocol/errors.ts";
import { plain } from "../../../../../ground/protocol/plain-text.ts";
import { examples } from "../../../command.ts";
import { show } from "../../../output.ts";
import { needingAccess } from "../access.ts";
import { launchd } from "./launchd.ts";
import type { Manager, Setup, Step } from "./manager.ts";
import { rc } from "./rc.ts";
import { systemd, systemdUser } from "./systemd.ts";

const MANAGERS = { "rc.d": rc, systemd, "systemd-user": systemdUser, launchd } satisfies Record<string, Manager>;
const BUSY_TRIES = 50;
const BUSY_WAIT_MS = 500;
const NEEDS_ROOT = "Run this with sudo.";

interface Options extends Setup {
  manager: keyof typeof MANAGERS;
  root?: string;
}

function usualManager(): Options["manager"] {
  if (process.platform === "darwin") return "launchd";
  if (process.platform === "freebsd") return "rc.d";
  return process.getuid?.() === 0 ? "systemd" : "systemd-user";
}

function account(text: string): string {
  if (!/^[a-z_][\w.-]*$/i.test(text)) throw new InvalidArgumentError("Expected the name of an account.");
  return text;
}

async function carryOut(steps: Step[]): Promise<void> {
  for (const { argv, mayFail, busyCode } of steps) {
    if (!Bun.which(argv[0] ?? "")) throw new ColibriError("NOT_FOUND", `${argv[0]} is not on PATH. See --manager.`);
    let { exitCode, stderr } = await run(argv);
    for (let tries = 0; exitCode === busyCode && tries < BUSY_TRIES; tries++) {
      await Bun.sleep(BUSY_WAIT_MS);
      ({ exitCode, stderr } = await run(argv));
    }
    if (exitCode !== 0 && !mayFail) throw new ColibriError("CONFLICT", `${argv.join(" ")} failed: ${stderr.trim()}`);
  }
}

const fileOf = ({ manager, root = "/" }: Options): string => resolve(join(root, MANAGERS[manager].file()));

async function install(options: Options): Promise<string> {
  const manager = MANAGERS[options.manager];
  const live = options.root === undefined;
  if (live && manager.system && (await run(["id", options.user])).exitCode !== 0) {
    const create = manager === rc ? `pw useradd ${options.user} -m` : `useradd --system --create-home ${options.user}`;
    throw new ColibriError("NOT_FOUND", `There is no account ${options.user}. Name one with --user, or run: ${create}`);
  }
  const file = fileOf(options);
  const isFirst = !existsSync(file);
  const { lock } = resolvePaths();
  if (live && isFirst && !manager.system && existsSync(lock) && isLocked(lock)) {
    throw new ColibriError(
      "CONFLICT",
      "A daemon is running, and the service could not start beside it. First: colibri stop",
    );
  }
  needingAccess(NEEDS_ROOT, () => {
    mkdirSync(dirname(file), { recursive: true });
    rmSync(file, { force: true });
    writeFileSync(file, manager.text(options), { mode: manager.mode, flush: true });
  });
  try {
    if (live) await carryOut(manager.activate(file));
  } catch (error) {
    // Where the manager cannot be reached, `uninstall` would fail too.
    if (isFirst)
      await carryOut(manager.deactivate())
        .catch(() => {})
        .then(() => rmSync(file));
    throw error;
  }
  return `Wrote ${plain(file)}${live ? ", and started the service" : ""}.\n${plain(manager.advice())}${live ? "\nTo see what it lacks: colibri doctor" : ""}`;
}

async function uninstall(options: Options): Promise<string> {
  const file = fileOf(options);
  if (!existsSync(file)) return `There is no ${plain(file)}.`;
  if (options.root === undefined) await carryOut(MANAGERS[options.manager].deactivate());
  needingAccess(NEEDS_ROOT, () => rmSync(file));
  return `Removed ${plain(file)}. The config and the state are kept.`;
}

export function service(command: Command): void {
  const verb = (name: string, description: string, act: (options: Options) => Promise<string>): Command =>
    command
      .command(name)
      .description(description)
      .addOption(new Option("--manager <name>", "the kind").choices(Object.keys(MANAGERS)).default(usualManager()))
      .option("--user <account>", "whom a system service runs as", account, "colibri")
      .addOption(
        new Option("--program <path>", "what it runs").argParser((path) => resolve(path)).default(SELF, "this"),
      )
      .option("--root <directory>", "treat this directory as /, and start or stop nothing")
      .addHelpText("after", examples(`service ${name}`, `service ${name} --manager rc.d`))
      .action(async (options: Options) => {
        const text = await act(options);
        show(command, { manager: options.manager, file: fileOf(options), text }, () => text.trimEnd());
      });
  command.addHelpText("after", examples("service install", "service print --manager launchd"));
  verb("install", "Write the service file, and start or restart the service", install);
  verb("uninstall", "Stop the service and remove its file; running agents are left alone", uninstall);
  verb("print", "Print the service file", async (options) => MANAGERS[options.manager].text(options));
}
