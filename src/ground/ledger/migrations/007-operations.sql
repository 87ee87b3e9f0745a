-- Written with IN, this condition would build a table on every change to a task.
CREATE INDEX tasks_finished ON tasks (status, updated_at) WHERE status = 'done' OR status = 'failed' OR status = 'cancelled';
CREATE INDEX tasks_waiting_by_reason ON tasks (reason) WHERE status = 'waiting';

CREATE TABLE landings (
  no INTEGER PRIMARY KEY,
  task INTEGER NOT NULL REFERENCES tasks,
  repo TEXT NOT NULL,
  target TEXT NOT NULL,
  -- The task's work when the landing was asked for. Nothing later is landed.
  head TEXT NOT NULL,
  state TEXT NOT NULL,
  -- The target's head that was merged onto, the result, and the task that checks it.
  onto TEXT,
  merged TEXT,
  check_task INTEGER REFERENCES tasks,
  detail TEXT
) STRICT;

CREATE INDEX landings_by_task ON landings (task);
CREATE INDEX landings_open ON landings (repo) WHERE state IN ('queued', 'checking');

-- How far a follower of the event log has come, and other single numbers.
CREATE TABLE marks (
  name TEXT PRIMARY KEY,
  value INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- What the operator was last told about a task or its pane, for as long as that holds.
CREATE TABLE noticed (
  subject TEXT PRIMARY KEY,
  state TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Notices on their way out. A row goes once its destination has taken it.
CREATE TABLE deliveries (
  no INTEGER PRIMARY KEY AUTOINCREMENT,
  destination TEXT NOT NULL,
  notice TEXT NOT NULL,
  tries INTEGER NOT NULL DEFAULT 0,
  due_at INTEGER NOT NULL,
  problem TEXT
) STRICT;

CREATE INDEX deliveries_due ON deliveries (destination, due_at);
