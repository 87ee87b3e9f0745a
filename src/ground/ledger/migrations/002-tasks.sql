CREATE TABLE tasks (
  no INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL,
  status TEXT NOT NULL,
  reason TEXT,
  detail TEXT,
  title TEXT NOT NULL,
  key TEXT,
  priority INTEGER NOT NULL,
  -- JSON: what decides where it can run. Dispatch weighs each distinct lane once, however many tasks share it.
  lane TEXT NOT NULL,
  -- JSON: what was asked for beyond the lane.
  request TEXT NOT NULL,
  parent TEXT,
  agent TEXT,
  attempts INTEGER NOT NULL DEFAULT 0,
  -- Attempts that count against the task's limit. Parking uses none.
  failures INTEGER NOT NULL DEFAULT 0,
  live_attempt TEXT,
  conversation TEXT,
  -- JSON: the branch, changes, check and exit code so far.
  work TEXT,
  cost_nanos INTEGER NOT NULL DEFAULT 0,
  unpriced INTEGER NOT NULL DEFAULT 0,
  worker TEXT,
  lease TEXT,
  -- When a lease runs out or a back-off ends.
  due_at INTEGER,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL
) STRICT;

CREATE UNIQUE INDEX tasks_by_key ON tasks (key) WHERE key IS NOT NULL;
CREATE INDEX tasks_by_status ON tasks (status);
CREATE INDEX tasks_by_parent ON tasks (parent) WHERE parent IS NOT NULL;
CREATE INDEX tasks_queued ON tasks (lane, priority DESC) WHERE status = 'queued';
CREATE INDEX tasks_due ON tasks (due_at) WHERE due_at IS NOT NULL;

-- Apart from the task, so that a change of status does not rewrite a long text.
CREATE TABLE task_descriptions (
  task INTEGER PRIMARY KEY REFERENCES tasks,
  text TEXT NOT NULL
) STRICT;

CREATE TABLE task_counts (
  status TEXT PRIMARY KEY,
  count INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

INSERT INTO task_counts VALUES
  ('queued', 0), ('claimed', 0), ('started', 0), ('waiting', 0), ('done', 0), ('failed', 0), ('cancelled', 0);

CREATE TABLE dependencies (
  task INTEGER NOT NULL REFERENCES tasks,
  needs INTEGER NOT NULL REFERENCES tasks,
  PRIMARY KEY (task, needs)
) STRICT, WITHOUT ROWID;

CREATE INDEX dependencies_by_need ON dependencies (needs);

CREATE TABLE attempts (
  id TEXT PRIMARY KEY,
  task INTEGER NOT NULL REFERENCES tasks,
  number INTEGER NOT NULL,
  agent TEXT NOT NULL,
  spec TEXT NOT NULL,
  confinement TEXT,
  -- The runner's last event that is recorded.
  acked INTEGER NOT NULL DEFAULT 0,
  -- JSON: set when the attempt is told to stop, to where its task goes once it has.
  stop TEXT,
  outcome TEXT,
  started_at INTEGER NOT NULL,
  ended_at INTEGER,
  UNIQUE (task, number)
) STRICT;

CREATE INDEX attempts_live ON attempts (agent) WHERE ended_at IS NULL;

-- Text on its way to a task's agent. A row goes once the agent has acted after being handed it.
CREATE TABLE messages (
  no INTEGER PRIMARY KEY AUTOINCREMENT,
  task INTEGER NOT NULL REFERENCES tasks,
  -- The attempt that last handed it over.
  handed_by TEXT,
  text TEXT NOT NULL
) STRICT;

CREATE INDEX messages_by_task ON messages (task);

CREATE TABLE transcript (
  no INTEGER PRIMARY KEY AUTOINCREMENT,
  task INTEGER NOT NULL REFERENCES tasks,
  -- The size of the task's transcript up to and including this entry.
  position INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  at INTEGER NOT NULL,
  event TEXT NOT NULL
) STRICT;

CREATE INDEX transcript_by_task ON transcript (task, no, position);

-- The scope is a repository's path, or empty for everything.
CREATE TABLE dispatch_pauses (
  scope TEXT PRIMARY KEY,
  detail TEXT NOT NULL
) STRICT;

CREATE TABLE last_resume (at INTEGER NOT NULL) STRICT;

INSERT INTO last_resume VALUES (0);

-- How many different tasks in a row have failed alike in a repository.
CREATE TABLE failure_streaks (
  repo TEXT PRIMARY KEY,
  signature TEXT NOT NULL,
  count INTEGER NOT NULL,
  last_task INTEGER NOT NULL
) STRICT;
