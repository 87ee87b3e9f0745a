import { Graph as Drawing, layout } from "@dagrejs/dagre";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import type { Task } from "../../../../ground/protocol/task.ts";
import { type Phrase, STATUS_TONES, taskState } from "../../../dashboard/wording.ts";
import { useParam } from "../address.ts";
import { Badge, Choice, Empty, Notice, taskHref } from "../parts.tsx";

const NODE = { width: 200, height: 102 };
/** Laying out more would freeze the page, and nobody could read it. */
const MOST_EDGES = 200;
const SIZES: [string, string][] = [
  ["fit", "Fit"],
  ["full", "Full size"],
];

type Edge = [needed: string, task: string];
type Direction = "LR" | "TB";
interface Point {
  x: number;
  y: number;
}

type Layout = Drawing<{ width: number; height: number; rankdir: Direction }, Point & typeof NODE, { points: Point[] }>;

function layOut(edges: Edge[], rankdir: Direction): Layout {
  const graph: Layout = new Drawing().setGraph({ rankdir, nodesep: 16, ranksep: 44, marginx: 16, marginy: 16 });
  for (const id of new Set(edges.flat())) graph.setNode(id, { ...NODE, x: 0, y: 0 });
  for (const [needed, task] of edges) graph.setEdge(needed, task, { points: [] });
  layout(graph);
  return graph;
}

/** From one node's far side to the next one's near side, around the nodes in between. */
function curve(graph: Layout, [needed, task]: Edge): string {
  const isDown = graph.graph().rankdir === "TB";
  const half = (isDown ? NODE.height : NODE.width) / 2;
  /** Along the direction of the drawing, and across it. */
  const turned = ({ x, y }: Point, shift: number): [number, number] => (isDown ? [y + shift, x] : [x + shift, y]);
  const at = (along: number, across: number): string => (isDown ? `${across} ${along}` : `${along} ${across}`);
  const around = graph
    .edge(needed, task)
    .points.slice(2, -2)
    .filter((_, index) => index % 2 === 0);
  let last = turned(graph.node(needed), half);
  let path = `M${at(...last)}`;
  for (const point of [
    ...around.flatMap((bend) => [turned(bend, -half), turned(bend, half)]),
    turned(graph.node(task), -half - 2),
  ]) {
    const middle = (last[0] + point[0]) / 2;
    path += `C${at(middle, last[1])} ${at(middle, point[1])} ${at(...point)}`;
    last = point;
  }
  return `${path}m${at(-6, -4)}l${at(6, 4)}l${at(-6, 4)}`;
}

/** The width that an element has for its content. */
function useRoom(): [number, (element: HTMLElement | null) => void] {
  const [room, setRoom] = useState(Infinity);
  const [element, setElement] = useState<HTMLElement | null>(null);
  useLayoutEffect(() => {
    if (!element) return undefined;
    const measure = (): void => setRoom(element.clientWidth);
    measure();
    addEventListener("resize", measure);
    return () => removeEventListener("resize", measure);
  }, [element]);
  return [room, setElement];
}

export function Graph({ tasks }: { tasks: Task[] }) {
  const labels = new Map<string, { title: string; state: Phrase }>();
  for (const { id, title, status } of tasks.flatMap(({ dependsOn = [] }) => dependsOn)) {
    labels.set(id, { title, state: { text: status, tone: STATUS_TONES[status] } });
  }
  for (const task of tasks) labels.set(task.id, { title: task.title, state: taskState(task) });
  const all = tasks
    .toSorted((a, b) => b.createdAt - a.createdAt || a.id.localeCompare(b.id))
    .flatMap((task) => (task.dependsOn ?? []).map(({ id }): Edge => [id, task.id]));
  const edges = all.slice(0, MOST_EDGES);
  const [across, down] = useMemo(() => [layOut(edges, "LR"), layOut(edges, "TB")] as const, [edges.join()]);
  const [room, measured] = useRoom();
  const [size, setSize] = useParam("size", "fit");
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
  const graph = across.graph().width <= Math.max(room, down.graph().width) ? across : down;
  const { width, height } = graph.graph();
  return (
    <>
      {all.length > edges.length && (
        <Notice text={`Only the newest ${MOST_EDGES} dependencies are drawn.`} tone="quiet" />
      )}
      {width > room && (
        <div class="tools">
          <Choice label="Size" options={SIZES} value={size} choose={setSize} />
        </div>
      )}
      <div class="card graph" ref={measured}>
        <div style={{ zoom: String(size === "fit" ? Math.min(1, (room - 1) / width) : 1) }}>
          <svg width={width} height={height} aria-hidden="true">
            {edges.map(([needed, task]) => (
              <path key={needed + task} d={curve(graph, [needed, task])} />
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
                title={plain(after[0] ? `${title}. After: ${after.join(", ")}` : title)}
              >
                <strong>{plain(title)}</strong>
                <Badge {...state} />
              </a>
            );
          })}
        </div>
      </div>
    </>
  );
}
