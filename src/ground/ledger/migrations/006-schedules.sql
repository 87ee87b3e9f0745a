CREATE TABLE schedules (
  no INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL UNIQUE,
  -- JSON: when it is due.
  timing TEXT NOT NULL,
  missed TEXT NOT NULL,
  grace_ms INTEGER NOT NULL,
  overlap TEXT NOT NULL,
  paused INTEGER NOT NULL DEFAULT 0,
  -- The first time that has not been dealt with. Null while paused, and after the last.
  next_at INTEGER,
  -- What the clock read when next_at was worked out. An earlier reading means that it was set back.
  planned_at INTEGER NOT NULL,
  -- Times up to this one never run: it may have fired at them in a ledger that a restore replaced.
  restored_at INTEGER NOT NULL DEFAULT 0,
  -- A time that waits for last_task to finish.
  deferred_at INTEGER,
  last_task INTEGER REFERENCES tasks,
  -- JSON: the task or routine that it submits. It comes last, so that looking for what is due does not read it.
  job TEXT NOT NULL
) STRICT;

CREATE INDEX schedules_deferred ON schedules (last_task) WHERE deferred_at IS NOT NULL;

CREATE TABLE firings (
  no INTEGER PRIMARY KEY,
  schedule INTEGER NOT NULL REFERENCES schedules ON DELETE CASCADE,
  due_at INTEGER NOT NULL,
  at INTEGER NOT NULL,
  outcome TEXT NOT NULL,
  -- Misses in a row share one firing, whose due_at is the first of them.
  count INTEGER NOT NULL,
  task TEXT,
  detail TEXT
) STRICT;

CREATE INDEX firings_by_schedule ON firings (schedule);
CREATE INDEX firings_not_run ON firings (at) WHERE outcome != 'submitted';
