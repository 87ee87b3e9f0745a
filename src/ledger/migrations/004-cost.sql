-- One row a model call, written before the call goes out. Until it is settled it holds the call's worst case.
CREATE TABLE calls (
  id TEXT PRIMARY KEY,
  attempt TEXT NOT NULL REFERENCES attempts,
  task INTEGER NOT NULL REFERENCES tasks,
  model TEXT NOT NULL,
  at INTEGER NOT NULL,
  state TEXT NOT NULL CHECK (state IN ('reserved', 'reported', 'estimated')),
  input INTEGER NOT NULL,
  output INTEGER NOT NULL,
  cache_read INTEGER NOT NULL DEFAULT 0,
  cache_write INTEGER NOT NULL DEFAULT 0,
  reasoning INTEGER NOT NULL DEFAULT 0,
  -- Null when the model has no known price.
  nanos INTEGER
) STRICT;

CREATE INDEX calls_reserved ON calls (attempt) WHERE state = 'reserved';
