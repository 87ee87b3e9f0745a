-- A token is kept only as its SHA-256. A revoked one keeps its row, so that its holder can be told why it fails.
CREATE TABLE tokens (
  id TEXT PRIMARY KEY,
  hash TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL CHECK (kind IN ('operator', 'browser', 'node', 'attempt')),
  -- For a node's token the node's id, and for an attempt's the attempt's.
  name TEXT NOT NULL,
  scopes TEXT NOT NULL,
  -- The token that a browser's sign-in came from, and ends with.
  parent TEXT,
  created_at INTEGER NOT NULL,
  expires_at INTEGER,
  revoked_at INTEGER
) STRICT;

CREATE INDEX tokens_by_name ON tokens (kind, name);
CREATE INDEX tokens_by_parent ON tokens (parent) WHERE parent IS NOT NULL;
CREATE INDEX tokens_by_expiry ON tokens (expires_at) WHERE expires_at IS NOT NULL;
