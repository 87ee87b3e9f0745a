import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { git } from "../../../../../ground/host/git.ts";
import { proposePostgres } from "./postgres.ts";
import { type Proposal, tomlValue } from "./proposal.ts";

/** Reads a file of the checkout's, and gives nothing for one that is not there. */
export type Read = (path: string) => string | undefined;

interface Stack {
  setup?: string | false;
  verify?: string | false;
  /** Where this package manager keeps the user's registry settings and tokens. */
  credentials?: string;
  note?: string | false;
}

function nodeStack(read: Read): Stack | undefined {
  const manifest = read("package.json");
  if (manifest === undefined) return undefined;
  const has = (file: string): boolean => read(file) !== undefined;
  const [manager, setup] = ((
    [
      [has("pnpm-lock.yaml"), "pnpm", "pnpm install --frozen-lockfile"],
      [
        has("yarn.lock"),
        "yarn",
        `yarn install ${read("yarn.lock")?.includes("__metadata:") ? "--immutable" : "--frozen-lockfile"}`,
      ],
      [has("bun.lock") || has("bun.lockb"), "bun", "bun install --frozen-lockfile"],
      [has("package-lock.json"), "npm", "npm ci"],
    ] as const
  )
    .find(([found]) => found)
    ?.slice(1) as string[]) ?? ["npm", "npm install --no-package-lock"];
  const tested = /"test"\s*:\s*"(?!echo \\"Error: no test)/.test(manifest);
  const verify = tested ? `${manager} run test` : has("pnpm-workspace.yaml") && "pnpm --recursive run test";
  return {
    setup: /ependencies"|"workspaces"/.test(manifest) || has("pnpm-workspace.yaml") ? setup : false,
    verify,
    credentials: ".npmrc",
  };
}

/** Where projects list what their tests need, beyond `requirements.txt`. The first that exists is enough. */
const TEST_REQUIREMENTS = ["tests", "test", "dev"].flatMap((name) => [
  `requirements/${name}.txt`,
  `requirements-${name}.txt`,
  `requirements_${name}.txt`,
  `${name}-requirements.txt`,
]);

/** The name under which a table of `pyproject.toml` lists what the tests need. */
function testGroupIn(project: string | undefined, table: string): string | undefined {
  const [groups = ""] = project?.split(`[${table}]`)[1]?.split(/^\[/m) ?? [];
  return ["tests", "test", "testing", "dev"].find((name) => new RegExp(`^${name}\\s*=`, "m").test(groups));
}

function pythonStack(read: Read): Stack | undefined {
  const has = (file = ""): boolean => read(file) !== undefined;
  const requirements = ["requirements.txt", ...TEST_REQUIREMENTS.filter(has).slice(0, 1)].filter(has);
  const project = read("pyproject.toml") ?? read("setup.py");
  if (project === undefined && requirements.length === 0) return undefined;
  const texts = [project, ...[...requirements, "setup.cfg", "tox.ini"].map(read)];
  const usesPytest = texts.some((text) => text?.includes("pytest")) || ["pytest.ini", "conftest.py"].some(has);
  const tests = usesPytest ? "pytest" : "unittest";
  const extra = testGroupIn(project, "project.optional-dependencies");
  const group = testGroupIn(project, "dependency-groups");
  if (has("uv.lock")) {
    const wanted = `--frozen${group ? ` --group ${group}` : extra ? ` --extra ${extra}` : ""}`;
    return { setup: `uv sync ${wanted}`, verify: `uv run ${wanted} python -m ${tests}` };
  }
  const verify = `.venv/bin/python -m ${tests}`;
  if (has("poetry.lock")) return { setup: "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install", verify };
  const installable = project !== undefined && /\[project\]|\[build-system\]|setup\(/.test(project);
  const targets = [
    ...requirements.map((file) => `-r ${file}`),
    ...(installable ? [extra ? `-e '.[${extra}]'` : "-e ."] : []),
    ...(group && !extra ? [`--group ${group}`] : []),
    ...(usesPytest ? ["pytest"] : []),
  ];
  const steps = [
    "python3 -m venv .venv",
    // pip reads groups from 25.1 on.
    group && !extra && ".venv/bin/pip install --upgrade pip",
    targets.length > 0 && `.venv/bin/pip install ${targets.join(" ")}`,
  ];
  return { setup: steps.filter(Boolean).join(" && "), verify, credentials: ".config/pip/pip.conf" };
}

function mavenStack(read: Read): Stack | undefined {
  if (read("pom.xml") === undefined) return undefined;
  const maven = `${read("mvnw") === undefined ? "mvn" : "./mvnw"} --batch-mode --no-transfer-progress`;
  return { setup: `${maven} test -DskipTests`, verify: `${maven} test`, credentials: ".m2/settings.xml" };
}

function gradleStack(read: Read): Stack | undefined {
  const has = (file: string): boolean => read(file) !== undefined;
  // A project that has both builds would run each test twice.
  if (has("pom.xml") || !["settings", "build"].some((name) => has(`${name}.gradle`) || has(`${name}.gradle.kts`)))
    return undefined;
  const gradle = `${has("gradlew") ? "./gradlew" : "gradle"} --no-daemon --console=plain`;
  return {
    setup: `${gradle} testClasses`,
    verify: `${gradle} test`,
    credentials: ".gradle/gradle.properties",
    note:
      has("gradlew") &&
      "./gradlew downloads Gradle during setup. `colibri doctor --repo` names the hosts to add to `allow_hosts`.",
  };
}

const byMarker =
  (file: string, stack: Stack) =>
  (read: Read): Stack | undefined =>
    read(file) === undefined ? undefined : stack;

const STACKS = [
  nodeStack,
  pythonStack,
  mavenStack,
  gradleStack,
  byMarker("Cargo.toml", { setup: "cargo fetch", verify: "cargo test" }),
  byMarker("go.mod", { setup: "go mod download", verify: "go test ./..." }),
  byMarker("Gemfile", {
    setup: "bundle config set --local path vendor/bundle && bundle install",
    verify: "bundle exec rake",
  }),
];

/** Untracked settings that the tests are likely to need. Those named for production are never proposed. */
async function findEnvFiles(checkout: string): Promise<string[]> {
  const untracked = await git(checkout, ["ls-files", "-z", "--others", "--directory"]);
  return untracked.split("\0").filter((path) => /(^|\/)\.env(\.(test|development|dev))?(\.local)?$/.test(path));
}

/** Proposes a `[repos.NAME]` section from the files in a checkout. None of them is run. */
export async function proposeRepo(name: string, checkout: string): Promise<Proposal> {
  const read: Read = (path) =>
    existsSync(join(checkout, path)) ? readFileSync(join(checkout, path), "utf8") : undefined;
  const stacks = STACKS.flatMap((detect) => detect(read) ?? []);
  const joined = (step: "setup" | "verify"): string => stacks.flatMap((stack) => stack[step] || []).join(" && ");
  const verify = joined("verify") || (/^test:/m.test(read("Makefile") ?? "") ? "make test" : "");
  const copy = await findEnvFiles(checkout);
  const credentials = stacks.flatMap(({ credentials: file }) =>
    file && existsSync(join(homedir(), file)) ? [`~/${file}`] : [],
  );
  const lines = [
    `[repos.${name}]`,
    `path = ${tomlValue(checkout)}`,
    joined("setup")
      ? `setup = ${tomlValue(joined("setup"))} # runs once for each state of the lockfiles`
      : '# setup = ""',
    verify ? `verify = ${tomlValue(verify)} # must pass for a task to be done` : '# verify = ""',
    credentials.length > 0 &&
      `# setup_files = ${tomlValue(credentials)} # for a private registry; only setup sees these`,
    copy.length > 0 && `copy = ${tomlValue(copy)} # agents can read these; they never reach a branch`,
  ];
  const postgres = proposePostgres(name, read, copy);
  return {
    toml: `${lines.filter(Boolean).join("\n")}\n${postgres?.toml ?? ""}`,
    notes: [
      ...(verify ? [] : [`No test command was found in ${checkout}. Without \`verify\`, its tasks finish unchecked.`]),
      ...(copy.length > 0
        ? [`Agents will be able to read ${copy.join(", ")}. Take out of \`copy\` any that holds live secrets.`]
        : []),
      ...stacks.flatMap(({ note }) => note || []),
      ...(postgres?.notes ?? []),
    ],
  };
}
