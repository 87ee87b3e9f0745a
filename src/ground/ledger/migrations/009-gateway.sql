-- A token is kept only as its SHA-256. A revoked one keeps its row, so that its holder can be told why it fails.
CREATE TABLE tokens (
  id TEXT PRIMARY KEY,
  hash TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL CHECK (kind IN ('operator', 'browser', 'node', 'attempt')),
  -- For a node's token the node's id, and for an attempt's the attempt's.
  name TEXT NOT NULL,
  scopes TEXT NOT NULL,
  -- The token that this one came from, and ends with.
  parent TEXT,
  created_at INTEGER NOT NULL,
  expires_at INTEGER,
  revoked_at INTEGER
) STRICT;

CREATE INDEX tokens_by_name ON tokens (kind, name);
CREATE INDEX tokens_by_parent ON tokens (parent) WHERE parent IS NOT NULL;
CREATE INDEX tokens_by_expiry ON tokens (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE nodes (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  -- What it last said of itself, and which of its commands the operator has approved.
  hello TEXT NOT NULL,
  approved TEXT NOT NULL,
  paired_at INTEGER NOT NULL
) STRICT;

-- Written before an invocation with an idempotency key is sent. Its result stays on the node.
CREATE TABLE node_calls (
  asker TEXT NOT NULL,
  key TEXT NOT NULL,
  id TEXT NOT NULL,
  fingerprint TEXT NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (asker, key)
) STRICT, WITHOUT ROWID;

CREATE INDEX node_calls_by_age ON node_calls (at);

-- For an attempt on another machine: a node's id or 'nomad', and the one runner that may hold its lease.
ALTER TABLE attempts ADD COLUMN place TEXT;
ALTER TABLE attempts ADD COLUMN holder TEXT;

-- Messages handed to such an attempt, kept until its conversation is back.
CREATE TABLE messages_away (
  task INTEGER NOT NULL,
  no INTEGER NOT NULL,
  text TEXT NOT NULL,
  PRIMARY KEY (task, no)
) STRICT, WITHOUT ROWID;

-- Attempts whose job may exist in Nomad. A row is written before the job is, and removed after it.
CREATE TABLE nomad_jobs (attempt TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
