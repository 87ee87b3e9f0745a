import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { HostPattern } from "../../../../../ground/config/sections/policy.ts";
import { run } from "../../../../../ground/host/run.ts";
import { type Proposal, tomlValue } from "./proposal.ts";

/** Maven is slow to start on a busy machine, and an answer that is missed is a registry that is not allowed. */
const TIMEOUT_MS = 60_000;

/** Keeps each question offline: asked for a setting, some of these would look for an update or a toolchain. */
const OFFLINE = {
  npm_config_update_notifier: "false",
  COREPACK_ENABLE_NETWORK: "0",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  GOTOOLCHAIN: "local",
};

/** How to ask each package manager where it fetches from, and which lines of its answer say so. */
const QUESTIONS: [argv: string[], lines: RegExp][] = [
  [["npm", "config", "get", "registry"], /./],
  [["npm", "config", "list"], /^@\S+:registry /],
  [["pnpm", "config", "get", "registry"], /./],
  [["yarn", "config", "get", "registry"], /./],
  [["pip3", "config", "list"], /index-url=/],
  // With no index configured, only its help names the one that it uses.
  [["pip3", "install", "--help"], /^\s*(\(default )?https?:\S+\/simple\b|\(default https?:/],
  [["yarn", "config", "get", "npmRegistryServer"], /./],
  [["uv", "help", "sync"], /by default: <http/],
  [["go", "env", "GOPROXY"], /./],
  // Asked offline for a plugin that there is not, Maven names the repository or mirror that it would have tried.
  [["mvn", "--batch-mode", "--offline", "none:none:0:none"], /Cannot access \S+ \(http/],
  [["gem", "sources"], /^http/],
];

/** pip knows from which second host its default index serves files. This prints both, as URLs. */
const PIP_FILES =
  "from pip._internal.models.index import PyPI as i; print(i.simple_url, 'https://' + i.file_storage_domain)";

/** Only the host and port of a URL are kept, so credentials in it go nowhere. */
function hostsIn(line: string): string[] {
  const urls = line.matchAll(/https?:\/\/(?:[^\s/]*@)?([\w.:[\]-]+)(?=[/\s"',|)\\]|$)/g);
  return [...urls].flatMap(([, host]) => HostPattern.safeParse(host).data ?? []);
}

async function answerOf(argv: string[], stream: "stdout" | "stderr" = "stdout"): Promise<string[]> {
  if (!Bun.which(argv[0] ?? "", { PATH: process.env.PATH })) return [];
  // From home, so that the repository that `init` is run in has no say.
  const options = { cwd: homedir(), env: { ...process.env, ...OFFLINE }, timeoutMs: TIMEOUT_MS };
  const { stdout, stderr } = await run(argv, options);
  return (stream === "stdout" ? stdout : stderr).split("\n");
}

const textAt = (url: string): Promise<string> =>
  fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) })
    .then((response) => response.text())
    .catch(() => "");

/** uv names its index alone. A small project's page there links to the host that has the files. */
async function uvFileHosts(): Promise<string[]> {
  const index = /by default: <(http[^>]+)>/.exec((await answerOf(["uv", "help", "sync"])).join("\n"))?.[1];
  return index ? hostsIn(/href="(http[^"]+)"/.exec(await textAt(`${index}/six/`))?.[1] ?? "") : [];
}

/** Cargo names its index when it cannot reach it, and the index names the host that has its files. */
async function cargoHosts(): Promise<string[]> {
  const unusable = ["--config", "net.retry=0", "--config", 'http.proxy="none://"'];
  const said = await answerOf(["cargo", "search", ...unusable, "any"], "stderr");
  const index = /`(http\S+\/config\.json)`/.exec(said.join("\n"))?.[1];
  if (!index) return [];
  const settings = await textAt(index);
  return hostsIn(`${index} ${/"dl"\s*:\s*"([^"]*)"/.exec(settings)?.[1]}`);
}

/** Gradle has no setting for a registry, so an empty build prints the addresses behind its two usual names. */
async function gradleHosts(): Promise<string[]> {
  const build = mkdtempSync(join(tmpdir(), "colibri-gradle-"));
  try {
    const names = ["mavenCentral", "gradlePluginPortal"];
    const script = names.map((name) => `println pluginManagement.repositories.${name}().url\n`);
    writeFileSync(join(build, "settings.gradle"), script.join(""));
    const said = await answerOf(["gradle", "--offline", "--no-daemon", "--quiet", "--project-dir", build, "help"]);
    return said.filter((line) => line.startsWith("http")).flatMap(hostsIn);
  } finally {
    rmSync(build, { recursive: true, force: true });
  }
}

async function registries(): Promise<string[]> {
  const asked = QUESTIONS.map(async ([argv, lines]) => (await answerOf(argv)).filter((line) => lines.test(line)));
  return (await Promise.all(asked)).flat().flatMap(hostsIn);
}

export async function proposeNetwork(): Promise<Proposal> {
  const [reported, crates, gradle, [pip = ""], [checksums = ""]] = await Promise.all([
    registries(),
    cargoHosts(),
    gradleHosts(),
    answerOf(["python3", "-c", PIP_FILES]),
    answerOf(["go", "env", "GOSUMDB"]),
  ]);
  const [index = "", ...files] = hostsIn(pip);
  const pythonFiles = reported.includes(index) ? files : await uvFileHosts();
  // Go names its checksum database as `off`, or as `host`, `host+key` or `name+key URL`.
  const database = /\shttp/.test(checksums) ? checksums : checksums.replace(/^([\w-]+\.[\w.-]+).*/, "https://$1");
  const hosts = [...new Set([...reported, ...pythonFiles, ...hostsIn(database), ...crates, ...gradle])];
  return {
    toml: `[gate]\nallow_hosts = ${tomlValue(hosts)} # agents reach these without asking; any other host needs a grant\n`,
    notes: [hosts.length > 0 ? `Package registries: ${hosts.join(", ")}` : "No package manager reported a registry."],
  };
}
