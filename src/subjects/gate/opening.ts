import type { Effect, JudgedEffect } from "../../ground/protocol/effect.ts";
import type { Opening, Push } from "../../ground/protocol/methods/gate.ts";
import { describeEffect } from "./floor/policy.ts";
import type { Question } from "./question.ts";
import { isPlainPush } from "./wishes.ts";

/** The tools whose calls a runner can carry out itself. */
const CARRIED_OUT = /^(bash|exec|read|write|edit|multiedit)$/i;
/** Programs that write a file by putting another in its place. */
const REPLACES = /^(sed|perl|mv|ln|install|patch|rsync)$/;
/** A grant for one of these lets the command run, in a sandbox with none of the operator's rights or credentials. */
const STILL_CONFINED = new Set<Effect["kind"]>(["publish", "change_host", "change_remote"]);

interface Plan {
  opening?: Opening;
  /** What the operator should know before approving. */
  caveat?: string;
}

/** The push that the daemon can make for this effect: one branch, to a remote of the user's repository. */
function pushOf({ push }: Effect, { taskId, context }: Question): Push | undefined {
  if (!push || !context.identity?.repo || push.refspecs.length > 1) return undefined;
  if (!isPlainPush(push)) return undefined;
  const [, source = "", destination = source] = /^\+?([^:]*)(?::(.*))?$/s.exec(push.refspecs[0] ?? "HEAD") ?? [];
  const branch = /^(HEAD|@)$/.test(destination) ? `colibri/${taskId}` : destination.replace(/^refs\/heads\//, "");
  const remote = push.remote || "origin";
  if (source === "" || !/^\w[\w.-]*$/.test(remote) || !/^(?!refs\/)\w[\w./+@-]*$/.test(branch)) return undefined;
  const force = push.options.includes("--force-with-lease") ? "--force-with-lease" : "--force";
  return { remote, branch, flags: push.force ? [force] : [] };
}

/**
 * How a sandboxed call can be made to work once its effects are granted. With `exact`, the operator has read this
 * very call, so it may also see the other files that it names.
 */
export function planFor(question: Question, effects: JudgedEffect[], exact: boolean): Plan {
  const { tool } = question.call;
  if (!question.context.disposable || question.from?.connection) return {};
  const granted = effects.filter(({ decision, kind }) => decision === "require_grant" || kind === "push");
  if (granted.length === 0) return {};
  const opening: Opening = { read: [], write: [], replace: [], hosts: [] };
  const caveats: string[] = [];
  for (const effect of granted) {
    const { kind, target, place, program } = effect;
    const isFile = kind === "read" || kind === "write" || kind === "delete";
    const push = kind === "push" && tool !== "exec" && !opening.push ? pushOf(effect, question) : undefined;
    if (push) {
      opening.push = push;
      const how = push.flags.length > 0 ? "force-pushes" : "pushes";
      caveats.push(`Colibri saves the work and ${how} it, with your credentials, to ${push.branch} on ${push.remote}.`);
    } else if (kind === "network" && place !== "unresolved") {
      opening.hosts.push(target);
    } else if (isFile && place === "outside" && CARRIED_OUT.test(tool)) {
      if (kind !== "delete") opening[kind].push(target);
      if (kind === "delete" || (kind === "write" && REPLACES.test(program))) opening.replace.push(target);
    } else if (kind === "push" || STILL_CONFINED.has(kind) || (isFile && /^(outside|unresolved)$/.test(place))) {
      caveats.push(
        `${describeEffect(effect)} stays inside the sandbox, without your files, rights or credentials, and may fail there.`,
      );
    }
  }
  const { read, write, replace, hosts, push } = opening;
  const opensFiles = read.length + write.length + replace.length > 0;
  if (opensFiles && exact) {
    const named = effects.filter(({ kind, place }) => kind === "read" && place === "outside");
    opening.read = [...new Set(named.map(({ target }) => target))];
  }
  return {
    opening: opensFiles || push || hosts.length > 0 ? opening : undefined,
    caveat: caveats.join(" ") || undefined,
  };
}
