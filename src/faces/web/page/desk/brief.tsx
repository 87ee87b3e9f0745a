// What a reader needs to know of a task before its diff.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { checkChangeLine, evidenceLine, testLists } from "../../../../ground/protocol/evidence-wording.ts";
import { plain, plainLines } from "../../../../ground/protocol/plain-text.ts";
import { escalationLine } from "../../../../ground/protocol/review-wording.ts";
import type { Check, TaskDetail } from "../../../../ground/protocol/task.ts";
import { closingOf } from "../../../../ground/protocol/wording.ts";
import { askedOf, gradeOf, REVIEW_VERDICTS } from "../../../dashboard/desk-wording.ts";
import type { CommentPlace } from "../../../dashboard/diff/reader.ts";
import type { Phrase } from "../../../dashboard/wording.ts";
import { FindingCard } from "../diff/remarks.tsx";
import { Badge, Text } from "../parts.tsx";

const FIRST_SHOWN = /^(?:[^\n]*\n?){0,6}/;
const FIRST_CHARACTERS = 500;

/** A long text shows its start, and the rest on request. */
function Excerpt({ text }: { text: string }) {
  const [whole, setWhole] = useState(false);
  const start = (FIRST_SHOWN.exec(text.slice(0, FIRST_CHARACTERS))?.[0] ?? "").trimEnd().toWellFormed();
  if (whole || start.length >= text.trimEnd().length) return <Text text={text.trimEnd()} />;
  return (
    <>
      <Text text={`${start}…`} />
      <button type="button" class="link" onClick={() => setWhole(true)}>
        Show all
      </button>
    </>
  );
}

const Part = ({ title, badge, children }: { title: string; badge?: Phrase; children: ComponentChildren }) => (
  <section aria-label={title}>
    <h2>
      {title} {badge && <Badge {...badge} />}
    </h2>
    {children}
  </section>
);

const Folded = ({ title, text, open }: { title: string; text: string; open?: boolean }) => (
  <details open={open}>
    <summary>{plain(title)}</summary>
    <pre>{plainLines(text.trimEnd())}</pre>
  </details>
);

function CheckDetails({ check: { command, exitCode, output, evidence } }: { check: Check }) {
  const outcome = exitCode === 0 ? "passed" : `failed with exit code ${exitCode}`;
  return (
    <div class="folds">
      {evidence?.checkChanges?.map((change) => (
        <Folded key={change.path} title={checkChangeLine(change)} text={change.patch} />
      ))}
      {evidence &&
        testLists(evidence).map(([label, { count, names }]) => (
          <Folded key={label} title={`${label}: ${count}`} text={names.join("\n")} />
        ))}
      <Folded
        title={`${command}: ${outcome}`}
        text={output || "It printed nothing."}
        open={exitCode !== 0 && !evidence?.newlyFail}
      />
    </div>
  );
}

/** `show` goes to a finding's place in the diff. */
export function Brief({ task, show }: { task: TaskDetail; show(place: CommentPlace): void }) {
  const { revision, check, changes, choice, candidates = [], escalations = [] } = task;
  const closing = closingOf(task);
  const review = revision?.review;
  const evidence = evidenceLine(revision);
  return (
    <div class="brief">
      <Part title="Asked">
        <Excerpt text={askedOf(task)} />
      </Part>
      {closing?.summary && (
        <Part
          title={closing.stated ? "Its agent says" : "Its last message"}
          badge={
            closing.outcome === "finished" ? undefined : { text: closing.outcome.replace("_", " "), tone: "warning" }
          }
        >
          <Excerpt text={closing.summary} />
        </Part>
      )}
      {(revision ?? check) && (
        <Part title="Evidence" badge={gradeOf(task)}>
          {evidence && <Text text={evidence} />}
          {check ? (
            <CheckDetails check={check} />
          ) : (
            !task.verify && <Text text="It has no check, so nothing was run." />
          )}
        </Part>
      )}
      {(choice ?? escalations[0]) && (
        <Part
          title={choice ? `Best of ${candidates.length}` : "Escalated"}
          badge={choice?.disputed ? { text: "disputed", tone: "warning" } : undefined}
        >
          <Text text={[choice?.why ?? [], escalations.map(escalationLine)].flat().join("\n")} />
        </Part>
      )}
      {review && (
        <Part title={`Review by ${plain(review.reviewer)}`} badge={REVIEW_VERDICTS[review.verdict]}>
          <Excerpt text={review.summary} />
          {review.findings.map((finding, index) => (
            <FindingCard
              key={index}
              finding={finding}
              show={changes?.paths.includes(finding.path ?? "") ? show : undefined}
            />
          ))}
          {review.answer && <Folded title="What its author answered" text={review.answer} />}
        </Part>
      )}
    </div>
  );
}
