-- Tasks are named by id and not referenced, so that the record of what was decided can outlive them.
CREATE TABLE decisions (
  no INTEGER PRIMARY KEY AUTOINCREMENT,
  at INTEGER NOT NULL,
  task TEXT,
  attempt TEXT,
  -- The runner's number for the question, by which a repeat of it is known.
  ask INTEGER,
  asker TEXT NOT NULL,
  tool TEXT NOT NULL,
  summary TEXT NOT NULL,
  decision TEXT NOT NULL,
  rule TEXT NOT NULL,
  reason TEXT NOT NULL,
  policy_hash TEXT NOT NULL,
  approval TEXT,
  -- JSON: its effects, their circumstances and what System 0 alone said, for a replay.
  judged TEXT,
  -- JSON: how far the sandbox is opened for it.
  opening TEXT,
  -- JSON: what Jev answered.
  jev TEXT,
  shadow INTEGER NOT NULL
) STRICT;

CREATE INDEX decisions_by_ask ON decisions (attempt, ask) WHERE attempt IS NOT NULL;
CREATE INDEX decisions_by_task ON decisions (task) WHERE task IS NOT NULL;
CREATE INDEX decisions_not_allowed ON decisions (decision) WHERE decision != 'allow';

CREATE TABLE approvals (
  id TEXT PRIMARY KEY,
  kind TEXT NOT NULL CHECK (kind IN ('call', 'host', 'prompt', 'reply')),
  state TEXT NOT NULL CHECK (state IN ('open', 'approved', 'used', 'denied', 'expired')),
  task TEXT,
  repo TEXT,
  asker TEXT NOT NULL,
  -- A digest of the exact call, and of the task or the asker that it is for.
  fingerprint TEXT NOT NULL,
  tool TEXT NOT NULL,
  summary TEXT NOT NULL,
  -- JSON: the effects that System 0 wants a grant for.
  needs TEXT NOT NULL,
  rule TEXT NOT NULL,
  reason TEXT NOT NULL,
  caveat TEXT,
  -- Jev's part in it: it asked for a review, or has yet to answer the question in `unscreened`.
  reviewed INTEGER NOT NULL,
  unscreened TEXT,
  -- The attempt whose call is being held, and until when.
  held_by TEXT,
  held_until INTEGER,
  park_at INTEGER,
  opened_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  decided_at INTEGER,
  decided_by TEXT,
  note TEXT
) STRICT;

CREATE INDEX approvals_by_state ON approvals (state);
CREATE INDEX approvals_by_fingerprint ON approvals (fingerprint);
CREATE INDEX approvals_by_task ON approvals (task, state) WHERE task IS NOT NULL;

CREATE TABLE grants (
  id TEXT PRIMARY KEY,
  key TEXT NOT NULL,
  text TEXT NOT NULL,
  task TEXT,
  repo TEXT,
  granted_by TEXT NOT NULL,
  granted_at INTEGER NOT NULL,
  expires_at INTEGER,
  CHECK ((task IS NULL) != (repo IS NULL))
) STRICT;

CREATE INDEX grants_by_key ON grants (key);
CREATE INDEX grants_by_task ON grants (task) WHERE task IS NOT NULL;

-- What must pass the gate before it reaches an agent or runs. A row goes once it has, and a task's rows go in order.
CREATE TABLE screenings (
  no INTEGER PRIMARY KEY AUTOINCREMENT,
  task TEXT NOT NULL,
  kind TEXT NOT NULL CHECK (kind IN ('prompt', 'reply', 'routine')),
  reply TEXT,
  approval TEXT
) STRICT;

CREATE INDEX screenings_by_task ON screenings (task);
