import type { Calls } from "../../ground/client/client.ts";
import { asPlanned } from "../../ground/protocol/as-planned.ts";
import { ColibriError, hasCode, messageOf } from "../../ground/protocol/errors.ts";
import { evidenceLine } from "../../ground/protocol/evidence-wording.ts";
import type { TargetOverview } from "../../ground/protocol/methods/reading.ts";
import type { Landing, LandingPlan, Taken } from "../../ground/protocol/methods/work.ts";
import type { Task } from "../../ground/protocol/task.ts";
import { counted, formatChanges } from "../../ground/protocol/wording.ts";
import type { ActionResult, LateAction } from "./action.ts";
import type { DeskNotes } from "./desk-notes.ts";
import type { Query } from "./feed.ts";
import { unsentOn } from "./replying.ts";
import type { Phrase } from "./wording.ts";

/** Most landings need no check, and end within this. The form does not wait for a longer one. */
const PROMPT_MS = 1500;
const MOST_NAMED = 3;

export const stagingQuery: Query<TargetOverview[]> = {
  key: "staging",
  read: async (daemon) => (await daemon.call("staging.overview")).targets,
  touchedBy: ({ event }) => ["task.changed", "staging.changed", "landing.changed"].includes(event),
  restMs: 300,
};

/** What a landing takes, by where it goes. */
export const byDestination = (takes: Taken[]): [where: string, takes: Taken[]][] => [
  ...Map.groupBy(takes, ({ repo, target }) => `${target} in ${repo}`),
];

/** Which revision of a task lands, and what landing it overrules or leaves behind. */
export function takenFacts(taken: Taken, notes: DeskNotes): { size: string; cautions: string[] } {
  const { id, revision, changes, includedBy, accepts } = taken;
  const comesAlong = includedBy ? ["It comes along, since a task that you chose builds on it."] : [];
  const cautions = [...comesAlong, ...accepts.map(({ detail }) => detail)].concat(unsentOn(notes, id) ?? []);
  return { size: `revision ${revision} · ${formatChanges(changes)}`, cautions };
}

function outcomeOf(ended: Landing[], takes: Taken[], refusals: string[]): Phrase {
  const titleOf = ({ taskId }: Landing): string => `“${takes.find(({ id }) => id === taskId)?.title ?? taskId}”`;
  const { landed = [], returned = [], refused = [] } = Object.groupBy(ended, ({ state }) => state);
  const targets = [...new Set(landed.map(({ target }) => target))].join(" and ");
  const [only] = landed.length === 1 ? landed : [];
  const success = only ? `${titleOf(only)}: ${only.detail}` : `Landed ${counted(landed.length, "task")} on ${targets}.`;
  const others = [...refused, ...returned].map((one) => `${titleOf(one)} did not land. ${one.detail}`);
  const more = others.length > MOST_NAMED ? [`${others.length - MOST_NAMED} more did not land. See Staging.`] : [];
  return {
    text: [...(landed.length > 0 ? [success] : []), ...refusals, ...others.slice(0, MOST_NAMED), ...more].join("\n"),
    tone: refused.length + refusals.length > 0 ? "bad" : returned.length > 0 ? "warning" : "good",
  };
}

/** Lands exactly these revisions, and says how that ended. `each` accepts nothing, and lets the rest go on. */
async function land(
  daemon: Calls,
  takes: Taken[],
  { each, into }: { each?: boolean; into?: string },
): Promise<ActionResult> {
  const landings: Landing[] = [];
  const refusals: string[] = [];
  for (const [where, taken] of byDestination(takes)) {
    try {
      landings.push(
        ...(await daemon.call("landing.start", { ...asPlanned(taken), each, into: into ?? taken[0]?.target })).landings,
      );
    } catch (error) {
      if (landings.length === 0) throw error;
      refusals.push(`For ${where}: ${messageOf(error)}`);
    }
  }
  const later = Promise.all(landings.map(async ({ id }) => (await daemon.call("landing.wait", { id })).landing)).then(
    (ended) => outcomeOf(ended, takes, refusals),
    (error): Phrase => ({ text: `${messageOf(error)} The landing goes on. See Staging for its end.`, tone: "warning" }),
  );
  const text = `Checking ${counted(landings.length, "task")} on top of the target. Nothing has landed yet.`;
  const going = new Promise<ActionResult>((resolve) => setTimeout(resolve, PROMPT_MS, { text, tone: "busy", later }));
  return Promise.race([later, going]);
}

/** It lists all that it takes, and lands nothing else: if any of that has changed since, it is refused. */
export function landAction({ id, title, revision }: Task): LateAction {
  return {
    key: "l",
    label: "Land",
    on: id,
    scope: "admin",
    async load(daemon) {
      const { takes, leftOut } = await daemon.call("landing.plan", { ids: [id] });
      const own = takes.findLast((one) => one.id === id);
      if (!own) throw new ColibriError("CONFLICT", `“${title}” cannot be landed. ${leftOut[0]?.why.detail}`);
      if (own.revision !== revision?.number)
        throw new ColibriError("CONFLICT", `“${title}” has a new revision. Look at it, and then land.`);
      const fields = [{ name: "into", label: "Into", hint: own.target }];
      return {
        form: { title: `Land: ${title}`, note: evidenceLine(revision), takes, fields },
        run: (daemon, { into }) => land(daemon, takes, { into }),
      };
    },
  };
}

/** A repository that cannot be landed in does not keep the others from it. */
async function planIn(daemon: Calls, repo: string): Promise<Pick<LandingPlan, "takes"> & { problem?: string }> {
  return daemon.call("landing.plan", { repo }).catch((error) => {
    if (hasCode(error, "DISCONNECTED")) throw error;
    return { takes: [], problem: `Nothing can land in ${repo}. ${messageOf(error)}` };
  });
}

/** Lands all that is ready, in every repository or on one target. It first waits for `decided`, as at the desk. */
export function landAllAction(
  only?: Pick<TargetOverview, "repo" | "target">,
  decided?: () => Promise<unknown>,
): LateAction {
  return {
    key: "l",
    label: only ? "Land these" : "Land all that is ready",
    on: only && `${only.repo} ${only.target}`,
    scope: "admin",
    async load(daemon) {
      await decided?.();
      const { targets } = await daemon.call("staging.overview");
      const open = targets.filter(({ repo, target }) => !only || (repo === only.repo && target === only.target));
      const ready = open.flatMap(({ tasks }) => tasks.filter(({ task }) => task.ready).map(({ task }) => task));
      const plans = await Promise.all(
        [...new Set(ready.map(({ repo = "" }) => repo))].map((repo) => planIn(daemon, repo)),
      );
      const isWanted = ({ id, includedBy }: Taken): boolean => ready.some((task) => task.id === (includedBy ?? id));
      const takes = plans.flatMap((plan) => plan.takes).filter(isWanted);
      const problems = plans.flatMap(({ problem }) => problem ?? []);
      if (takes.length === 0) throw new ColibriError("NOT_FOUND", problems.join(" ") || "Nothing is ready to land.");
      const unread = ready.filter(({ revision }) => !revision?.accepted).length;
      const note = [
        unread > 0 &&
          `${unread} of these ${unread === 1 ? "is" : "are"} ready by the evidence alone, without your acceptance.`,
        ...problems,
        "Nothing is pushed.",
      ];
      const what = `Land ${counted(takes.length, "task")}`;
      return {
        form: { title: what, verb: what, note: note.filter(Boolean).join(" "), takes },
        run: (daemon) => land(daemon, takes, { each: true }),
      };
    },
  };
}
