import { Graph as Drawing, layout } from "@dagrejs/dagre";
import { useMemo } from "preact/hooks";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import type { Task } from "../../../../ground/protocol/task.ts";
import { type Phrase, STATUS_TONES, taskState } from "../../../dashboard/wording.ts";
import { Badge, Empty, Notice, taskHref } from "../parts.tsx";

const NODE = { width: 230, height: 70 };
/** Laying out more would freeze the page, and nobody could read it. */
const MOST_EDGES = 200;

type Edge = [needed: string, task: string];
interface Point {
  x: number;
  y: number;
}

type Layout = Drawing<{ width: number; height: number }, Point & typeof NODE, { points: Point[] }>;

function layOut(edges: Edge[]): Layout {
  const graph: Layout = new Drawing().setGraph({
    rankdir: "LR",
    nodesep: 20,
    ranksep: 64,
    marginx: 24,
    marginy: 24,
  });
  for (const id of new Set(edges.flat())) graph.setNode(id, { ...NODE, x: 0, y: 0 });
  for (const [needed, task] of edges) graph.setEdge(needed, task, { points: [] });
  layout(graph);
  return graph;
}

/** From one node's right side to the next one's left, around the nodes in between. */
function curve(from: Point, bends: Point[], to: Point): string {
  let last = { x: from.x + NODE.width / 2, y: from.y };
  const around = bends.slice(2, -2).filter((_, index) => index % 2 === 0);
  const points = around.flatMap(({ x, y }) => [-1, 1].map((side) => ({ x: x + (side * NODE.width) / 2, y })));
  let path = `M${last.x} ${last.y}`;
  for (const point of [...points, { x: to.x - NODE.width / 2 - 2, y: to.y }]) {
    const middle = (last.x + point.x) / 2;
    path += `C${middle} ${last.y} ${middle} ${point.y} ${point.x} ${point.y}`;
    last = point;
  }
  return `${path}m-6 -4l6 4l-6 4`;
}

export function Graph({ tasks }: { tasks: Task[] }) {
  const labels = new Map<string, { title: string; state: Phrase }>();
  for (const { id, status } of tasks.flatMap(({ dependsOn = [] }) => dependsOn)) {
    labels.set(id, { title: `Task ${id}`, state: { text: status, tone: STATUS_TONES[status] } });
  }
  for (const task of tasks) labels.set(task.id, { title: task.title, state: taskState(task) });
  const all = tasks
    .toSorted((a, b) => b.createdAt - a.createdAt || a.id.localeCompare(b.id))
    .flatMap((task) => (task.dependsOn ?? []).map(({ id }): Edge => [id, task.id]));
  const edges = all.slice(0, MOST_EDGES);
  const graph = useMemo(() => layOut(edges), [edges.join()]);
  if (edges.length === 0) {
    return (
      <Empty
        title="None of these tasks depends on another"
        command={'colibri intake-task --title "Add tests" --depends-on k3f9'}
      >
        A task that depends on others starts from their work, once they are done.
      </Empty>
    );
  }
  const { width, height } = graph.graph();
  return (
    <>
      {all.length > edges.length && (
        <Notice text={`Only the newest ${MOST_EDGES} dependencies are drawn.`} tone="quiet" />
      )}
      <div class="card graph">
        <svg width={width} height={height} aria-hidden="true">
          {edges.map(([needed, task]) => (
            <path
              key={needed + task}
              d={curve(graph.node(needed), graph.edge(needed, task).points, graph.node(task))}
            />
          ))}
        </svg>
        {[...labels].flatMap(([id, { title, state }]) => {
          if (!graph.hasNode(id)) return [];
          const { x, y } = graph.node(id);
          const after = edges.flatMap(([needed, task]) => (task === id ? (labels.get(needed)?.title ?? []) : []));
          const box = { left: x - NODE.width / 2, top: y - NODE.height / 2, ...NODE };
          const style = Object.fromEntries(Object.entries(box).map(([side, pixels]) => [side, `${pixels}px`]));
          return (
            <a
              key={id}
              class="card task"
              href={taskHref(id)}
              style={style}
              title={after[0] && `After: ${after.join(", ")}`}
            >
              <strong>{plain(title)}</strong>
              <Badge {...state} />
            </a>
          );
        })}
      </div>
    </>
  );
}
