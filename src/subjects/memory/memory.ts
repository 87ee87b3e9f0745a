import type { Ground } from "../../ground/ledger/subject.ts";
import type { Cost } from "../cost/cost.ts";
import { extraction } from "./extraction.ts";
import { Feed } from "./feed.ts";
import { Follower } from "./follower.ts";
import { GraphProjection } from "./graph/projection.ts";
import { embeddings } from "./semantic/embeddings.ts";
import { openViking } from "./semantic/openviking.ts";
import { type Reranker, reranker } from "./semantic/reranker.ts";
import type { SemanticStore } from "./semantic/store.ts";
import { TextProjection } from "./text/projection.ts";

/** The memory subject's shared state, which its functions take as their first argument. */
export interface Memory extends Ground {
  feed: Feed;
  text: TextProjection;
  graph: GraphProjection;
  /** The semantic stores that are configured now. */
  semantic(): SemanticStore[];
  reranker(): Reranker | undefined;
}

export function createMemory(ground: Ground, cost: Cost): Memory {
  const feed = new Feed(ground.ledger);
  const text = new TextProjection(ground, feed);
  const graph = new GraphProjection(ground);
  feed.projections.push(
    text,
    graph,
    new Follower("extraction", ground, feed, () => extraction(cost)),
    new Follower("embeddings", ground, feed, () => embeddings(cost)),
    new Follower("openviking", ground, feed, () => openViking(ground)),
  );
  const semantic = (): SemanticStore[] => [embeddings(cost), openViking(ground)].filter((store) => !!store);
  return { ...ground, feed, text, graph, semantic, reranker: () => reranker(cost) };
}
