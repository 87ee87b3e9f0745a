import { matcherFor } from "../../ground/protocol/matching.ts";
import type { ParsedParams, Result } from "../../ground/protocol/methods.ts";
import { NOT_APART } from "./candidates.ts";
import { type TaskRow, taskByNo } from "./row.ts";
import type { Tasks } from "./tasks.ts";
import { listedViewOf } from "./view.ts";

const DEFAULT_LIMIT = 50;
/** How many tasks a search reads before other work gets a turn. */
const SEARCH_STRIDE = 2000;

const cursorOf = (cursor: string | undefined): number => Number(cursor ?? Number.MAX_SAFE_INTEGER);

/** `rows` holds one more than the limit when there is another page. */
function pageOf(tasks: Tasks, rows: TaskRow[], limit: number): Result<"task.list"> {
  const page = rows.slice(0, limit);
  return {
    tasks: page.map((row) => listedViewOf(tasks, row)),
    next: rows.length > limit ? String(page.at(-1)?.no) : undefined,
  };
}

/** Answers from lists of tasks as they stand once the user's changes to their branches have been taken in. */
export function withCurrent<Lists extends Record<string, TaskRow[]>, Answer>(
  { ledger, lifecycle }: Tasks,
  read: () => Lists,
  answer: (lists: Lists) => Answer,
): Answer | Promise<Answer> {
  const { commits } = ledger;
  const lists = read();
  const catchingUp = lifecycle.catchUp(Object.values(lists).flat());
  return catchingUp?.then(() => answer(ledger.commits === commits ? lists : read())) ?? answer(lists);
}

export function listTasks(
  tasks: Tasks,
  params: ParsedParams<"task.list">,
): Result<"task.list"> | Promise<Result<"task.list">> {
  const { status, limit = DEFAULT_LIMIT } = params;
  const read = (): TaskRow[] =>
    tasks.ledger.all(
      `SELECT * FROM tasks WHERE no < $before AND ${NOT_APART} ${status ? "AND status = $status" : ""} ORDER BY no DESC LIMIT $limit`,
      { before: cursorOf(params.cursor), status, limit: limit + 1 },
    );
  return withCurrent(
    tasks,
    () => ({ rows: read() }),
    ({ rows }) => pageOf(tasks, rows, limit),
  );
}

/** Reads newest first until the page is full. It keeps no index, which would slow every task down to serve a few. */
export async function searchTasks(tasks: Tasks, params: ParsedParams<"task.search">): Promise<Result<"task.search">> {
  const { status, limit = DEFAULT_LIMIT } = params;
  const matches = matcherFor(params.query);
  const found: TaskRow[] = [];
  for (let before = cursorOf(params.cursor); ; await new Promise(setImmediate)) {
    const rows = tasks.ledger.all<{ no: number; text: string }>(
      `SELECT no, id || ' ' || title || coalesce(' ' || text, '') AS text FROM tasks LEFT JOIN task_descriptions ON task = no
       WHERE no < $before AND ${NOT_APART} ${status ? "AND status = $status" : ""} ORDER BY no DESC LIMIT ${SEARCH_STRIDE}`,
      { before, status },
    );
    for (const { no, text } of rows) {
      if (matches(text)) found.push(taskByNo(tasks.ledger, no));
      if (found.length > limit) return pageOf(tasks, found, limit);
      before = no;
    }
    if (rows.length < SEARCH_STRIDE) return pageOf(tasks, found, limit);
  }
}
