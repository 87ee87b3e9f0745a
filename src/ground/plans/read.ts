import { extname } from "node:path";
import { ColibriError, messageOf } from "../protocol/errors.ts";
import type { Intake, Plan } from "../protocol/task.ts";
import { BOX, readChecklist } from "./checklist.ts";
import { parseDefaults, parseTask, type Settings } from "./fields.ts";
import { findHeader } from "./header.ts";
import { readJsonLines } from "./json-lines.ts";
import { readTable } from "./table.ts";
import { passedOver, type WrittenPlan } from "./written.ts";
import { readYaml } from "./yaml.ts";

type Reader = (text: string) => WrittenPlan;

const MOST_LINES = 100_000;

/** People keep these, add to them, and submit them again. */
const KEPT_LISTS: Reader[] = [readChecklist, readTable];

const PLAN_KEY = /^ {0,3}(tasks|defaults)[ \t]*:[ \t]*([#[{&].*)?$|^ {0,3}-[ \t]+(title|name)[ \t]*:/m;
const SLASH_COMMENT = /^[ \t]*\/\/.*/gm;
const ITEM = /^[ \t]*(?:[-*+]|\d+[.)])\s(.*)/gm;
const FENCED = /^(`{3,}|~{3,})[ \t]*\w*[ \t]*\n([\s\S]*?)^\1/m;

/** A plan that was pasted from a chat comes in a fence, with words around it. Its lines keep their numbers. */
function unfenced(text: string): { body: string; listedAround?: string[] } {
  const fence = FENCED.exec(text);
  if (!fence) return { body: text };
  const before = text.slice(0, fence.index);
  const after = text.slice(fence.index + fence[0].length);
  if (`${before}${after}`.search(BOX) >= 0 || /^("|.*,")/m.test(before)) return { body: text };
  if (FENCED.test(after)) throw new Error("it has more than one fenced block, so keep only the plan");
  const listedAround = [...`${before}${after}`.matchAll(ITEM)].map(([, item = ""]) => item);
  return { body: `${before.replace(/[^\n]/g, "")}\n${fence[2]}`, listedAround };
}

/** Goes by the text where the name does not settle it, since a pasted or piped list has no name. */
function readerOf(text: string, extension: string): Reader {
  if (/^\.[ct]sv$/.test(extension)) return readTable;
  const code = text.replace(SLASH_COMMENT, "").trimStart();
  if (/^\{.*\},?[ \t]*\n\s*\{/.test(code)) return readJsonLines;
  if (/^(\{|\[(?![ xX]?\][ \t]*\S))/.test(code)) return (json) => readYaml(json.replace(SLASH_COMMENT, ""));
  if (/^\.(jsonl|ndjson)$/.test(extension)) return readJsonLines;
  // A checklist may quote YAML, and a plan's description may hold a checklist, so the one that comes first counts.
  const box = text.search(BOX);
  if (PLAN_KEY.test(box < 0 ? text : text.slice(0, box))) return readYaml;
  const header = findHeader(text.trimStart().split("\n", 1)[0] ?? "");
  const isHeading = text.trimStart().startsWith("#") || (box >= 0 && header?.columns.length === 1);
  if (header && !isHeading) return readTable;
  if (box >= 0) return readChecklist;
  if (/^[ \t]*-\s/m.test(text) && !/^\.(md|markdown|txt)$/.test(extension)) return readYaml;
  if (findHeader(text)) return readTable;
  return text.search(ITEM) >= 0 ? readChecklist : readYaml;
}

export interface PlanSource {
  text: string;
  /** The file's name, or whatever else a refusal should call the text. */
  name: string;
  /** Settings that win over the plan's `defaults`, and lose to a task's own. */
  settings?: Omit<Intake, "title">;
  /** Turns a `repo` as it is written into a whole path or a configured name. */
  locate: (repo: string) => string;
}

/** Reads a list of tasks in any of the forms that people keep one in. It may hold no task that is still open. */
export function readPlan({ text, name, settings = {}, locate }: PlanSource): Plan & { leftOut: string[] } {
  const resolved = <Given extends Settings>({ timeout, repo, ...rest }: Given) => ({
    ...rest,
    ...(timeout !== undefined && { timeoutSeconds: timeout / 1000 }),
    ...(repo !== undefined && { repo: locate(repo) }),
  });
  try {
    const extension = extname(name).toLowerCase();
    // Text that was copied from a terminal has colours, and text from a web page has no-break spaces.
    const lines = Bun.stripANSI(text)
      .replace(/^\ufeff/, "")
      .replace(/\r\n?/g, "\n")
      .replaceAll("\u00a0", " ");
    if (lines.split("\n", MOST_LINES + 1).length > MOST_LINES)
      throw new Error(`a plan may have at most ${MOST_LINES} lines`);
    const { body, listedAround = [] } = unfenced(lines);
    const reader = readerOf(body, extension);
    const { defaults, tasks, leftOut } = reader(body);
    if (tasks.length === 0 && leftOut.length === 0) throw new Error("it holds no task");
    const given = Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
    const shared = { ...(defaults && resolved(parseDefaults(defaults))), ...given };
    return {
      tasks: tasks.map((task) => ({ ...shared, ...resolved(parseTask(task)) })),
      ...(KEPT_LISTS.includes(reader) && { once: true }),
      leftOut: [...leftOut, ...passedOver(listedAround, "outside the fence")],
    };
  } catch (error) {
    throw new ColibriError("INVALID_PARAMS", `${name}: ${messageOf(error)}`);
  }
}
