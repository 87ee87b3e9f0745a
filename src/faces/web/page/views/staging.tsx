import type { TargetOverview } from "../../../../ground/protocol/methods/reading.ts";
import { plain } from "../../../../ground/protocol/plain-text.ts";
import { counted, formatChanges } from "../../../../ground/protocol/wording.ts";
import { gradeOf, repoName } from "../../../dashboard/desk-wording.ts";
import { landAllAction, stagingQuery } from "../../../dashboard/landing.ts";
import { notesOn, STAGING_STATES, type StagingItem, stagingGroups } from "../../../dashboard/staging.ts";
import { taskState } from "../../../dashboard/wording.ts";
import { Buttons } from "../acting.tsx";
import { useFeed, useSession, useShortcuts } from "../hooks.ts";
import { Badge, Empty, Notice, Page, Pending, Text } from "../parts.tsx";

function Row({ item }: { item: StagingItem }) {
  const { id, title, status, changes, revision } = item.task;
  const badge = status === "done" ? gradeOf(item.task) : taskState(item.task);
  return (
    <li>
      <div class="row-main">
        <div class="row-title">
          <a href={`#/review?task=${id}`}>{plain(title)}</a> {badge && <Badge {...badge} />}
          {revision?.accepted && status === "done" && <Badge text="accepted" tone="good" />}
        </div>
        {notesOn(item).map((note) => (
          <Text key={note.text} {...note} />
        ))}
      </div>
      <span class="meta">{changes && formatChanges(changes)}</span>
    </li>
  );
}

function Target({ overview, alone }: { overview: TargetOverview; alone: boolean }) {
  const { repo, target, staging, tasks } = overview;
  const ready = tasks.filter(({ task }) => task.ready).length;
  const isActive = staging && (staging.tasks.length > 0 || staging.state !== "green");
  const name = plain(`${repoName(repo)} → ${target ?? "the branch that is checked out"}`);
  return (
    <section class="section target" aria-label={plain(`${target} in ${repo}`)}>
      <div class="target-head">
        <div>
          <h2>
            {name} {isActive && <Badge {...STAGING_STATES[staging.state]} />}
          </h2>
          <p class="meta">
            {counted(ready, "task")} ready in {plain(repo)}
            {isActive && staging.commit && (
              <>
                . Try it out on <code>{plain(staging.branch)}</code>
              </>
            )}
          </p>
        </div>
        {!alone && ready > 0 && <Buttons actions={[landAllAction(overview)]} />}
      </div>
      {staging?.detail && <Notice text={staging.detail} tone={staging.state === "stuck" ? "bad" : "warning"} />}
      {stagingGroups(overview).map(({ title, items }) => (
        <div key={title}>
          <h3>
            {title} <span class="count">{items.length}</span>
          </h3>
          <ul class="card rows" aria-label={title}>
            {items.map((item) => (
              <Row key={item.task.id} item={item} />
            ))}
          </ul>
        </div>
      ))}
    </section>
  );
}

export function Targets() {
  const { value: targets, problem } = useFeed(stagingQuery);
  if (!targets) return <Pending problem={problem} />;
  if (targets.length === 0)
    return (
      <Empty title="Nothing is waiting to land">
        Work that is ready is stacked on its target here, and checked as a whole.
      </Empty>
    );
  return targets.map((one) => <Target key={`${one.repo} ${one.target}`} overview={one} alone={targets.length === 1} />);
}

export function StagingView() {
  const { scopes, begin } = useSession();
  const land = landAllAction();
  useShortcuts({ l: () => scopes.includes("admin") && begin(land) });
  return (
    <Page title="Staging" about="What is ready for each target, checked together" tools={<Buttons actions={[land]} />}>
      <Targets />
    </Page>
  );
}
