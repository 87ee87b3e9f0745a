import { useState } from "preact/hooks";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import type { Task } from "../../../../ground/protocol/task.ts";
import { formatCost } from "../../../../ground/protocol/wording.ts";
import { type BoardColumn, boardOf } from "../../../dashboard/board.ts";
import { tasksQuery } from "../../../dashboard/queries.ts";
import { taskStanding, taskState } from "../../../dashboard/wording.ts";
import { useFeed, useOverview } from "../hooks.ts";
import { Badge, Choice, Distance, Empty, Page, Pending, Search, Section, taskHref } from "../parts.tsx";
import { Graph } from "./graph.tsx";

const LAYOUTS: [boolean, string][] = [
  [false, "Board"],
  [true, "Dependencies"],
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
  const totals: Partial<Record<BoardColumn, number>> = counts
    ? { Running: counts.claimed + counts.started, Waiting: counts.waiting, Queued: counts.queued }
    : {};
  return (
    <div class="board">
      {boardOf(tasks).map(([lane, cards]) => (
        <Section key={lane} title={lane} count={whole ? cards.length : totals[lane]}>
          {cards.map((task) => (
            <Card key={task.id} task={task} />
          ))}
        </Section>
      ))}
    </div>
  );
}

export function BoardView() {
  const [search, setSearch] = useState("");
  const [pages, setPages] = useState(1);
  const [graph, setGraph] = useState(false);
  const { value, problem } = useFeed(tasksQuery(search, pages));
  const tools = (
    <>
      <Search label="Search tasks" search={setSearch} />
      <Choice label="Layout" options={LAYOUTS} value={graph} choose={setGraph} />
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
          <Empty title="No tasks yet" command="colibri intake-task --file plan.yaml">
            Add one with New task, or a whole night's plan from a shell:
          </Empty>
        )
      ) : graph ? (
        <Graph tasks={value.tasks} />
      ) : (
        <Board tasks={value.tasks} whole={!!search || !value.more} />
      )}
      {value?.more && (
        <button type="button" class="more" onClick={() => setPages(pages + 1)}>
          Show more
        </button>
      )}
    </Page>
  );
}
