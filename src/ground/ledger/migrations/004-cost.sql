-- One row a model call, written before the call goes out. Until it is settled it holds the call's worst case.
CREATE TABLE calls (
  id TEXT PRIMARY KEY,
  -- Null for a call that Colibri makes itself.
  attempt TEXT,
  -- JSON: whose call it is, and so which caps it counts against.
  payer TEXT NOT NULL,
  at INTEGER NOT NULL,
  -- `abandoned` is booked at its worst case, until figures arrive after all.
  state TEXT NOT NULL CHECK (state IN ('reserved', 'reported', 'estimated', 'abandoned')),
  -- The local date on which it was booked.
  day TEXT,
  -- JSON.
  tokens TEXT NOT NULL,
  -- Null when the model has no known price, or a subscription pays.
  nanos INTEGER
) STRICT, WITHOUT ROWID;

CREATE INDEX calls_reserved ON calls (attempt, payer, tokens, nanos) WHERE state = 'reserved';

-- What `calls` adds up to. `total`, `agent`, `model` and `repo` have a row a day. A `task` has one row, dated by its
-- last call, and so has a `family`, which is a task with all of its subtasks.
CREATE TABLE spend (
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  day TEXT NOT NULL,
  calls INTEGER NOT NULL,
  input INTEGER NOT NULL,
  output INTEGER NOT NULL,
  cacheRead INTEGER NOT NULL,
  cacheWrite INTEGER NOT NULL,
  reasoning INTEGER NOT NULL,
  nanos INTEGER NOT NULL,
  estimatedCalls INTEGER NOT NULL,
  estimatedNanos INTEGER NOT NULL,
  unpricedTokens INTEGER NOT NULL,
  subscriptionTokens INTEGER NOT NULL,
  PRIMARY KEY (kind, name, day)
) STRICT, WITHOUT ROWID;

CREATE INDEX spend_by_day ON spend (kind, day, nanos, output);

-- All spend up to each moment, so that the spend since any moment is one subtraction.
CREATE TABLE running_totals (
  at INTEGER PRIMARY KEY,
  calls INTEGER NOT NULL,
  nanos INTEGER NOT NULL,
  tokens INTEGER NOT NULL,
  unpricedTokens INTEGER NOT NULL
) STRICT;

-- The last time that each provider was paused.
CREATE TABLE pauses (
  provider TEXT PRIMARY KEY,
  reason TEXT NOT NULL,
  detail TEXT NOT NULL,
  since INTEGER NOT NULL,
  until INTEGER NOT NULL,
  -- Probes that have failed in a row.
  failures INTEGER NOT NULL,
  -- Calls that have succeeded since `until`.
  successes INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
