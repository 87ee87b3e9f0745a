import { join } from "node:path";
import { repoConfig } from "../../../ground/config/repo-config.ts";
import { git } from "../../../ground/host/git.ts";
import { decryptedFiles } from "../../../ground/host/given.ts";
import { CHECKPOINT_TRAILER } from "../../../ground/protocol/attempt-spec.ts";
import { plainLines } from "../../../ground/protocol/plain-text.ts";
import type { Closing } from "../../../ground/protocol/revision.ts";
import type { HandIn, TaskRow } from "../../tasks/row.ts";
import { baseOf, requestOf, workOf } from "../../tasks/row.ts";
import { updateWork } from "../../tasks/updates.ts";
import { inheritVerdict } from "../candidates/inheriting.ts";
import { filterBreaches } from "../filters/cleaning.ts";
import type { TaskInHand } from "../heads/site.ts";
import { change } from "../heads/site.ts";
import type { Delta } from "../mirror/applying.ts";
import { addedMarkers, changedPaths, measureChanges, withheldSecrets } from "../mirror/changes.ts";
import { treeOf } from "../mirror/mirror.ts";
import { pinSubmodules } from "../mirror/submodules.ts";
import type { Breach, ChangedPath, Workshop } from "../workshop.ts";
import { hooksOwed } from "./hooks.ts";
import type { RevisionRow } from "./row.ts";
import {
  breachesIn,
  earlierMessage,
  insertRevision,
  newestRevision,
  revisionView,
  undecidedState,
  updateRevision,
} from "./row.ts";
import { startOf } from "./start.ts";
import { judge } from "./verdicts.ts";

/** A commit message that names its task, so that history leads back to it. */
export const withTrailer = (message: string, task: TaskRow): string =>
  plainLines(message.includes(`Colibri-Task: ${task.id}`) ? message : `${message.trim()}\n\nColibri-Task: ${task.id}`);

/** An agent that gave no message may have written one for its only commit. */
async function messageFor(
  site: TaskInHand,
  handIn: HandIn,
  previous: RevisionRow | undefined,
  own: Delta,
): Promise<string> {
  const given = handIn.message ?? earlierMessage(previous);
  if (given !== undefined) return given;
  const log = await git(site.mirror, ["log", "-z", "--format=%B", "--max-count=2", `${own.from}..${own.to}`]);
  const [only, other] = log.split("\0").filter(Boolean);
  if (only === undefined || other !== undefined || only.includes(CHECKPOINT_TRAILER)) return site.task.title;
  return only.replace(/^Colibri-Task: .*$/m, "").trim();
}

/** Policy binds agents and commands. What the operator commits adds no breach, and may take one away. */
async function breachesOf(
  shop: Workshop,
  site: TaskInHand,
  own: Delta,
  by: HandIn["by"],
  previous?: RevisionRow,
): Promise<Breach[]> {
  const changed = await changedPaths(site.mirror, own);
  const byHand = new Set(workOf(site.task).byHand);
  const earlier = new Set(previous && breachesIn(previous).map(({ path }) => path));
  const excused = ({ path }: ChangedPath): boolean => byHand.has(path) && !earlier.has(path);
  const judged = changed.filter((one) => by === "command" || !excused(one));
  const ofFilters = (await filterBreaches(site.mirror, own)).filter(({ path }) =>
    judged.some((one) => one.path === path),
  );
  return [...(await shop.judgePaths(site.task, judged)), ...ofFilters];
}

/** Makes the work that was handed in a revision, and asks for its check unless it is plain that it will not do. */
export async function recordRevision(shop: Workshop, site: TaskInHand, handIn: HandIn): Promise<void> {
  const { tasks } = shop;
  const { task, source, mirror } = site;
  const previous = newestRevision(tasks.ledger, task.no);
  const head = workOf(task).head ?? baseOf(task);
  const { root = "", base = "", includes = [] } = await startOf(tasks.ledger, site, head);
  const own = { from: base, to: head };
  // The operator may have moved a submodule. If it is not to be had, the check will show that.
  if (handIn.by === "operator") await pinSubmodules(mirror, source, head).catch(() => {});
  const hasSecrets =
    repoConfig(tasks.config.current, source, requestOf(task).directory)?.copy.length ||
    decryptedFiles(join(mirror, "objects")).length;
  const [changes, markers, withheld, breaches, message, tree] = await Promise.all([
    measureChanges(mirror, base, head),
    addedMarkers(mirror, own),
    hasSecrets ? withheldSecrets(mirror, own) : [],
    breachesOf(shop, site, own, handIn.by, previous),
    messageFor(site, handIn, previous, own).then(plainLines),
    treeOf(mirror, head),
  ]);
  const { by, complaint, adopts, ...said } = handIn;
  const gaveUp = !said.stated && changes.files === 0 && said.summary.includes("?");
  const closing: Closing = {
    ...said,
    message,
    outcome: gaveUp && said.outcome === "finished" ? "blocked" : said.outcome,
  };
  const hooks = changes.files > 0 ? await hooksOwed(tasks, task, by, closing) : undefined;

  await change(shop, site, (tx, current) => {
    if (previous && previous.state !== "landed") updateRevision(tx, previous.no, { state: "superseded" });
    const revision = insertRevision(
      tx,
      {
        ...{ task: task.no, number: (previous?.number ?? 0) + 1, repo: source, root, base, head, by },
        target: requestOf(task).target ?? null,
        closing: JSON.stringify(closing),
        changes: JSON.stringify(changes),
        created_at: tx.now,
        state: previous?.state === "proposed" ? "proposed" : undecidedState(task, closing, changes),
        breaches: breaches.length > 0 ? JSON.stringify(breaches) : null,
      },
      includes,
    );
    const moved = base === baseOf(task) ? {} : { root, base, includes };
    updateWork(tx, current, {
      ...moved,
      handIn: undefined,
      check: undefined,
      changes: workOf(task).head ? changes : undefined,
    });
    tx.emit("revision.created", { taskId: task.id, revision: revisionView(revision) });
    if (adopts !== undefined && inheritVerdict(shop, tx, current, revision, adopts)) return;
    judge(shop, tx, current, revision, { markers, withheld, tree, complaint, hooks });
  });
}
