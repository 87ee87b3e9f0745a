import { dirname, join } from "node:path";
import { type AttemptSpec, DEFAULT_AUTHOR } from "../../ground/protocol/attempt-spec.ts";
import type { Places } from "./sandboxes/sandbox.ts";
import type { Toolchains } from "./toolchains.ts";

/** The only variables of the daemon's that reach a sandbox: locale, and which toolchain version to use. */
const INHERITED =
  /^(LANG|LANGUAGE|LC_\w+|TZ|JAVA_HOME|GOROOT|GOTOOLCHAIN|RUSTUP_TOOLCHAIN|(PYENV|RBENV|NODENV)_VERSION)$/;
/** So do a company's mirrors, unless a login is part of the address. */
const MIRROR =
  /^(GOPROXY|GOSUMDB|GOPRIVATE|PIP_INDEX_URL|UV_(DEFAULT_INDEX|INDEX_URL)|(npm_config|NPM_CONFIG|COREPACK_NPM)_(registry|REGISTRY))$/;
/** Where tools install programs in a home. They come last, so none stands in for one of the machine's. */
const OWN_PROGRAMS = [".local/bin", "go/bin", ".cargo/bin"];

/** Claude Code, zsh and Apple's developer tools each ignore TMPDIR, and use a place that Seatbelt keeps from them. */
export function tempEnv(temp: string): Record<string, string> {
  if (temp === "/tmp") return { TMPDIR: temp };
  return { TMPDIR: temp, CLAUDE_CODE_TMPDIR: temp, TMPPREFIX: join(temp, "zsh"), xcrun_db: join(temp, "xcrun_db") };
}

export function sandboxEnv(spec: AttemptSpec, places: Places, toolchains: Toolchains): Record<string, string> {
  const inherited = Object.entries(process.env).filter(
    ([name, value]) => INHERITED.test(name) || (MIRROR.test(name) && !value?.includes("@")),
  );
  const { name, email } = spec.repo?.author ?? DEFAULT_AUTHOR;
  return {
    LANG: "C.UTF-8",
    ...(Object.fromEntries(inherited) as Record<string, string>),
    ...toolchains.env,
    PATH: [
      toolchains.path || "/usr/local/bin:/usr/bin:/bin",
      dirname(places.self),
      ...OWN_PROGRAMS.map((path) => join(places.home, path)),
    ].join(":"),
    HOME: places.home,
    ...tempEnv(places.temp),
    USER: "agent",
    TERM: "dumb",
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: name,
    GIT_COMMITTER_EMAIL: email,
    GIT_TERMINAL_PROMPT: "0",
    COLIBRI_TASK: spec.taskId,
    COLIBRI_DAEMON_SOCKET: `${places.sockets}/agent.sock`,
    ...spec.env,
  };
}
