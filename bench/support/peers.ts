import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onCleanup, scratch } from "../../test/support/scratch.ts";
import { until } from "../../test/support/until.ts";
import { mustRun } from "./measure.ts";

/** Peers are installed here on first use, outside the project. */
const CACHE = process.env.COLIBRI_PEERS ?? join(tmpdir(), "colibri-peers");

export const QUIET = { DO_NOT_TRACK: "1", NO_UPDATE_NOTIFIER: "1", CI: "1" };

export async function installPeer(name: string, packages: string[]): Promise<string> {
  const directory = join(CACHE, name);
  if (existsSync(join(directory, "package-lock.json"))) return directory;
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, "package.json"), "{}");
  await mustRun(["npm", "install", "--ignore-scripts", "--loglevel=error", ...packages], {
    cwd: directory,
    env: process.env,
  });
  return directory;
}

/** The peers need a newer Node than Colibri's build does. It comes from conda-forge. */
export async function peerNode(): Promise<string> {
  const prefix = join(CACHE, "node");
  if (!existsSync(prefix))
    await mustRun(["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "nodejs=24"], {
      env: process.env,
    });
  return join(prefix, "bin/node");
}

export function freePort(): number {
  using listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  return listener.port;
}

export function startServer(
  argv: string[],
  env: Record<string, string | undefined> = {},
  signal: NodeJS.Signals = "SIGTERM",
): Bun.Subprocess {
  const server = Bun.spawn(argv, { env, cwd: "/", stdout: "ignore", stderr: "ignore", detached: true });
  onCleanup(async () => {
    server.kill(signal);
    await server.exited;
  });
  return server;
}

const answers = (argv: string[]): Promise<unknown> =>
  until(() =>
    mustRun(argv).then(
      () => true,
      () => false,
    ),
  );

/** Every write is synced before it is acknowledged. */
export async function startRedis(): Promise<number> {
  const port = freePort();
  const settings = [
    "--bind",
    "127.0.0.1",
    "--port",
    String(port),
    "--dir",
    scratch(),
    "--save",
    "",
    "--appendonly",
    "yes",
    "--appendfsync",
    "always",
  ];
  startServer([Bun.which("redis-server") ?? "redis-server", ...settings]);
  await answers([Bun.which("redis-cli") ?? "redis-cli", "-p", String(port), "ping"]);
  return port;
}

/** Debian's PostgreSQL with its defaults, which sync each commit. It refuses to run as root. */
export async function startPostgres(): Promise<{ url: string; pid: number }> {
  const [bin = ""] = new Bun.Glob("*/bin").scanSync({ cwd: "/usr/lib/postgresql", absolute: true, onlyFiles: false });
  const asUser =
    process.getuid?.() === 0 ? ["/usr/bin/setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] : [];
  const data = scratch();
  if (asUser.length > 0) await mustRun(["/usr/bin/chown", "65534", data]);
  const port = String(freePort());
  await mustRun([...asUser, `${bin}/initdb`, "--auth=trust", "--username=bench", "--encoding=UTF8", data], {
    cwd: "/",
  });
  const { pid } = startServer(
    [...asUser, `${bin}/postgres`, "-D", data, "-k", data, "-h", "127.0.0.1", "-p", port],
    {},
    "SIGINT",
  );
  await answers([`${bin}/pg_isready`, "-h", "127.0.0.1", "-p", port, "-U", "bench"]);
  return { url: `postgres://bench@127.0.0.1:${port}/postgres`, pid };
}
