import { plain } from "../../../../ground/protocol/plain-text.ts";
import type { Task } from "../../../../ground/protocol/task.ts";
import { formatCost } from "../../../../ground/protocol/wording.ts";
import { type BoardColumn, boardOf } from "../../../dashboard/board.ts";
import { lastRepoQuery, tasksQuery } from "../../../dashboard/queries.ts";
import { planAction } from "../../../dashboard/submitting.ts";
import { taskStanding, taskState } from "../../../dashboard/wording.ts";
import { Buttons } from "../acting.tsx";
import { useParam } from "../address.ts";
import { useFeed, useOverview } from "../hooks.ts";
import { Badge, Choice, Distance, Empty, Page, Pending, Search, Section, taskHref } from "../parts.tsx";
import { Graph } from "./graph.tsx";

const LAYOUTS: [string, string][] = [
  ["board", "Board"],
  ["graph", "Dependencies"],
];

function Card({ task }: { task: Task }) {
  const standing = taskStanding(task);
  return (
    <a class="card task" href={taskHref(task.id)}>
      <strong>{plain(task.title)}</strong>
      <Badge {...taskState(task)} />
      {standing && <span class="why">{plain(standing)}</span>}
      <span class="meta">
        {[task.agent ?? task.worker, task.costUsd !== 0 && formatCost(task.costUsd), ""]
          .filter((fact) => typeof fact === "string")
          .map(plain)
          .join(" · ")}
        <Distance at={task.updatedAt} /> ago
      </span>
    </a>
  );
}

function Board({ tasks, whole }: { tasks: Task[]; whole: boolean }) {
  const counts = useOverview().status?.tasks;
  /** Work that is done and waits for a decision is all there, however old. The rest may be cut short. */
  const totalOf = (lane: BoardColumn, cards: Task[]): number | undefined => {
    const done = cards.filter(({ status }) => status === "done").length;
    const totals = counts && {
      Running: counts.claimed + counts.started,
      Waiting: counts.waiting + done,
      Queued: counts.queued,
      "Ready to land": done,
      Finished: undefined,
    };
    return totals?.[lane];
  };
  return (
    <div class="board">
      {boardOf(tasks).map(([lane, cards]) => (
        <Section key={lane} title={lane} count={whole ? cards.length : totalOf(lane, cards)}>
          {cards.map((task) => (
            <Card key={task.id} task={task} />
          ))}
        </Section>
      ))}
    </div>
  );
}

export function BoardView() {
  const [search, setSearch] = useParam("q");
  const [pages, setPages] = useParam("pages", "1");
  const [layout, setLayout] = useParam("view", "board");
  const { value, problem } = useFeed(tasksQuery(search, Number(pages) || 1));
  const tools = (
    <>
      <Search label="Search tasks" text={search} search={setSearch} />
      <Choice label="Layout" options={LAYOUTS} value={layout} choose={setLayout} />
      <Buttons actions={[planAction(useFeed(lastRepoQuery).value)]} />
    </>
  );
  return (
    <Page title="Tasks" about={search ? "The newest that match" : "The newest in each state"} tools={tools}>
      {!value || problem ? (
        <Pending problem={problem} />
      ) : value.tasks.length === 0 ? (
        search ? (
          <Empty title="Nothing matches">The search covers every task's id, title and description.</Empty>
        ) : (
          <Empty title="No tasks yet">Add one with New task, or a whole night's list with New plan.</Empty>
        )
      ) : layout === "graph" ? (
        <Graph tasks={value.tasks} />
      ) : (
        <Board tasks={value.tasks} whole={!!search || !value.more} />
      )}
      {value?.more && (
        <button type="button" class="more" onClick={() => setPages(String(Number(pages) + 1))}>
          Show more
        </button>
      )}
    </Page>
  );
}
