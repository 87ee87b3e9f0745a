-- What is booked for a call if it is lost: its figures so far as JSON, and their cost. Null stands for its worst case.
ALTER TABLE calls ADD COLUMN known_tokens TEXT;
ALTER TABLE calls ADD COLUMN known_nanos INTEGER;

-- The last time that each provider, or one model of it, was paused.
CREATE TABLE provider_pauses (
  provider TEXT NOT NULL,
  -- Empty for the whole provider.
  model TEXT NOT NULL,
  reason TEXT NOT NULL,
  detail TEXT NOT NULL,
  since INTEGER NOT NULL,
  until INTEGER NOT NULL,
  -- Probes that have failed in a row.
  failures INTEGER NOT NULL,
  -- Calls that have succeeded since `until`.
  successes INTEGER NOT NULL,
  PRIMARY KEY (provider, model)
) STRICT, WITHOUT ROWID;

INSERT INTO provider_pauses SELECT provider, '', reason, detail, since, until, failures, successes FROM pauses;
DROP TABLE pauses;

-- One row, once a daemon has started.
CREATE TABLE cost_mode (
  one INTEGER PRIMARY KEY CHECK (one = 1),
  mode TEXT NOT NULL,
  budget_mode TEXT NOT NULL,
  -- The last value of COLIBRI_COST_MODE that a daemon started with.
  environment TEXT
) STRICT;

-- The unit, `usd` or `tokens`, in which the operator has freed a task of any limit.
CREATE TABLE lifted_caps (task INTEGER PRIMARY KEY, unit TEXT NOT NULL) STRICT;
