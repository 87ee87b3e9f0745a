import { isAbsolute, normalize } from "node:path";
import { z } from "zod";
import { BestOf, CandidateNames } from "../../protocol/candidates.ts";
import { LeastGrade } from "../../protocol/revision.ts";
import { Duration, Environment, HostPath, VariableName } from "../values.ts";
import { Forge } from "./forge.ts";

export const CANDIDATE_WAIT_MS = 30 * 60_000;
export const MARKING_MS = 10 * 60_000;
export const REVIEW_ROUNDS = 3;

const RepoPath = z
  .string()
  .transform((path) => normalize(path).replace(/\/$/, ""))
  .refine((path) => !isAbsolute(path) && !/^(\.\.?|\.git)(\/|$)/.test(path), "expected a path inside the checkout");

const Service = z.strictObject({
  command: z.string().describe("Shell text that runs it in the foreground"),
  ready: z.string().optional().describe("Shell text that exits 0 once it can be used"),
});

export const Repo = z.strictObject({
  path: HostPath.describe("The checkout, or a package inside it"),
  setup: z.string().optional().describe("Shell text that installs what a fresh workspace needs"),
  setup_inputs: z
    .array(z.string())
    .default([])
    .describe("Globs of further files that make setup run again when they change"),
  setup_env: z
    .array(VariableName)
    .default([])
    .describe("Variables of the daemon's, such as a token, that only setup gets"),
  setup_files: z
    .array(HostPath)
    .default([])
    .describe("Files under your home, such as `~/.npmrc`, that only setup gets"),
  verify: z.string().optional().describe("Shell text that checks the work, unless the task names its own"),
  history: z
    .enum(["squash", "merge", "rebase"])
    .default("squash")
    .describe("How a task lands: as one commit, as a merge of its commits, or as its commits in a line"),
  staging: z
    .boolean()
    .default(true)
    .describe("Check all ready work together on `colibri/next/<target>`, and send clashes back to their agents"),
  commit_hooks: z
    .boolean()
    .default(true)
    .describe("Run the checkout's commit hooks in the sandbox on work that is handed in"),
  forge: Forge.optional().describe("Where its pull requests and issues are. By default GitHub, through `gh`"),
  auto_land: z.boolean().default(false).describe("Land work that is `proven` as soon as staging has passed with it"),
  tests: z
    .array(z.string().min(1))
    .default([])
    .describe("Globs of further files that belong to the check. One that starts with `!` names files that do not"),
  require: LeastGrade.default("passes").describe(
    "The least grade with which work is ready, unless the task says otherwise",
  ),
  marking_time: Duration.prefault(`${MARKING_MS / 60_000}m`).describe(
    "How long to look for lines that no test would miss, for each revision. `0s` turns that off",
  ),
  agent: z.string().optional().describe("The agent for tasks that name none"),
  reviewer: z.string().optional().describe("The agent that reviews each revision, unless the task names another"),
  review_rounds: z
    .int()
    .min(1)
    .max(10)
    .default(REVIEW_ROUNDS)
    .describe("The most reviews of one agent's work on a task. After the last, an objection escalates or comes to you"),
  candidates: CandidateNames.optional().describe("Agents that each try a task that names none. The best is chosen"),
  best_of: BestOf.optional().describe("How many tries at each task to choose among"),
  candidate_wait: Duration.prefault(`${CANDIDATE_WAIT_MS / 60_000}m`).describe(
    "How long work that is fit to land waits for candidates that are stuck, as on a question",
  ),
  instructions: z.string().optional().describe("Standing instructions for every agent that works in it"),
  trust: z
    .array(z.string())
    .default([])
    .describe("The digests of its hooks, MCP servers and extensions that may run. `colibri doctor --repo` gives them"),
  read_forge: z
    .boolean()
    .default(false)
    .describe("Let its agents read its issues, pull requests and CI logs, which Colibri gets with your `gh`"),
  copy: z
    .array(RepoPath)
    .default([])
    .describe("Untracked files to copy into each workspace. They never reach a branch"),
  env: Environment.default({}).describe("Variables to set in its sandboxes"),
  mounts: z.array(HostPath).default([]).describe("Host paths to show in its sandboxes, read-only"),
  forward: z
    .record(
      z.string().regex(/^[\w-]{1,32}$/),
      z.union([z.int().min(1024).max(65_535), HostPath], "expected a port from 1024 up, or the path of a socket"),
    )
    .default({})
    .describe("By name, a port on the host's loopback or a Unix socket that its sandboxes can reach"),
  services: z.record(z.string().regex(/^[\w-]+$/), Service).default({}),
});
export type Repo = z.output<typeof Repo>;

export const repoSections = {
  repos: z.record(z.string(), Repo).default({}),
};
