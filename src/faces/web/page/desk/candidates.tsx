import type { Comparison } from "../../../../ground/protocol/methods/candidates.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import type { Task } from "../../../../ground/protocol/task.ts";
import { closingOf, formatChanges, formatCost } from "../../../../ground/protocol/wording.ts";
import { chooseAction, comparisonQuery, nameOf, resultsOf } from "../../../dashboard/candidates.ts";
import { gradeOf } from "../../../dashboard/desk-wording.ts";
import { filesQuery, revisionShown } from "../../../dashboard/diff-query.ts";
import { taskState } from "../../../dashboard/wording.ts";
import { Buttons } from "../acting.tsx";
import { useBannerHeight, useReader } from "../diff/diff.tsx";
import { Files } from "../diff/files.tsx";
import { useFeed } from "../hooks.ts";
import { Badge, Pending, Text, taskHref } from "../parts.tsx";

function Changes({ candidate }: { candidate: Task }) {
  const compared = { revision: revisionShown(candidate) };
  const { value, problem } = useFeed(filesQuery(candidate, compared));
  const reader = useReader(candidate.id, compared, value, { findings: candidate.revision?.review?.findings });
  return value ? <Files reader={reader} files={reader.files} split={false} /> : <Pending problem={problem} />;
}

function Column({ comparison, candidate }: { comparison: Comparison; candidate: Task }) {
  const { id, changes, costUsd, revision, status, detail } = candidate;
  const name = nameOf(comparison, id);
  const isChosen = comparison.choice?.candidate === id;
  const facts = [changes && formatChanges(changes), formatCost(costUsd)];
  return (
    <section class="candidate" aria-label={`Candidate ${plain(name)}`}>
      <div class={`card candidate-head ${isChosen ? "current" : ""}`}>
        <div class="row-title">
          <h2>
            <a href={taskHref(id)}>{plain(name)}</a>
          </h2>
          <Badge {...(gradeOf(candidate) ?? taskState(candidate))} />
          {isChosen && <Badge text="chosen" tone="good" />}
          {revision?.review?.verdict === "objected" && <Badge text="reviewer objects" tone="bad" />}
          {!isChosen && revision && status === "done" && (
            <Buttons actions={[chooseAction(comparison.task, candidate, name)]} />
          )}
        </div>
        <p class="meta">{facts.filter(Boolean).join(" · ")}</p>
        <Text text={detail ?? closingOf(candidate)?.summary ?? ""} />
        {resultsOf(comparison, candidate).map((result) => (
          <Text key={result.text} {...result} />
        ))}
      </div>
      <Changes key={revisionShown(candidate)} candidate={candidate} />
    </section>
  );
}

/** Each try at a task in a column of its own, the best first. `explained` says why one was chosen. */
export function Candidates({ id, explained }: { id: string; explained?: boolean }) {
  useBannerHeight();
  const { value: comparison, problem } = useFeed(comparisonQuery(id));
  if (!comparison) return <Pending problem={problem} />;
  const { choice, candidates } = comparison;
  return (
    <>
      {explained && choice && <Text text={choice.why} tone={choice.disputed ? "warning" : "quiet"} />}
      <div class="candidates">
        {candidates.map((candidate) => (
          <Column key={candidate.id} comparison={comparison} candidate={candidate} />
        ))}
      </div>
    </>
  );
}
