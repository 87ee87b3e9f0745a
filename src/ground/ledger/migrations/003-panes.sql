CREATE TABLE panes (
  task INTEGER PRIMARY KEY REFERENCES tasks,
  harness TEXT NOT NULL,
  phase TEXT,
  idle INTEGER NOT NULL DEFAULT 0,
  stalled INTEGER NOT NULL DEFAULT 0,
  -- The operator has seen its failure.
  dismissed INTEGER NOT NULL DEFAULT 0,
  tool TEXT,
  -- JSON: calls by tool name.
  tools TEXT NOT NULL DEFAULT '{}',
  last_message TEXT,
  -- The latest tool call, and how many times in a row it has been made.
  last_call TEXT,
  repeats INTEGER NOT NULL DEFAULT 0,
  started_at INTEGER NOT NULL,
  last_event_at INTEGER NOT NULL,
  -- Null until the task finishes.
  closed_at INTEGER
) STRICT;

CREATE INDEX panes_by_close ON panes (closed_at);
