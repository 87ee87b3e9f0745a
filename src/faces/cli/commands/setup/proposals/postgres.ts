import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { commentedOut, type Proposal, tomlValue } from "./proposal.ts";
import type { Read } from "./repo.ts";

const COMPOSE_FILES = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
const LOCAL_URL = /postgres(?:ql)?(?:\+\w+)?:\/\/(?:(\w+)(?::[^@\s]*)?@)?(?:localhost|127\.0\.0\.1)(?::(\d+))?\/(\w+)/;
/** Debian keeps the server's programs off PATH. */
const VERSIONED = "/usr/lib/postgresql";

function serverDirectory(): string | undefined {
  const versioned = existsSync(VERSIONED)
    ? [...new Bun.Glob("*/bin/initdb").scanSync({ cwd: VERSIONED, absolute: true })]
    : [];
  const initdb = Bun.which("initdb") ?? versioned.sort().at(-1);
  return initdb && dirname(realpathSync(initdb));
}

/** A PostgreSQL of its own in each sandbox, at the address that the project's settings already use. */
export function proposePostgres(
  name: string,
  read: Read,
  envFiles: string[],
  platform: string = process.platform,
): Proposal | undefined {
  const url = LOCAL_URL.exec([...envFiles, ".env.example"].map(read).join("\n"));
  if (!url && !COMPOSE_FILES.some((file) => /image:\s*["']?(\S*\/)?postg(res|is)/.test(read(file) ?? "")))
    return undefined;
  const [, user = "agent", port = "5432", database = "postgres"] = url ?? [undefined, "postgres"];
  const bin = serverDirectory();
  const program = (base: string): string => (bin ? `'${bin}/${base}'` : base);
  // On macOS the loopback is the host's, and closed to the sandbox.
  const bySocket = platform === "darwin";
  const steps = [
    `${program("initdb")} --no-sync --auth=trust --username=${user} "$TMPDIR/postgres"`,
    database !== "postgres" &&
      `echo 'CREATE DATABASE "${database}"' | ${program("postgres")} --single -D "$TMPDIR/postgres" postgres`,
    `exec ${program("postgres")} -F -D "$TMPDIR/postgres" -k "$TMPDIR" -p ${port}${bySocket ? " -h ''" : ""}`,
  ];
  const toml = `
[repos.${name}.services.postgres] # empty at the start of each agent's run and each check
command = ${tomlValue(steps.filter(Boolean).join(" && "))}
ready = ${tomlValue(`${program("pg_isready")} -h ${bySocket ? '"$TMPDIR"' : "127.0.0.1"} -p ${port} -U ${user}`)}
`;
  const notes = ["Each sandbox gets an empty PostgreSQL of its own. Put migrations in `verify`."];
  if (bySocket) notes.push('On macOS it has only a Unix socket. Have your tests use "$TMPDIR" as its host.');
  if (bin) return { toml, notes };
  return {
    toml: commentedOut(toml),
    notes: ["The project uses PostgreSQL. Install its server, and uncomment the service."],
  };
}
