-- The hash-chained event log. Retention clears salt and payload, and leaves the chain.
CREATE TABLE events (
  seq INTEGER PRIMARY KEY,
  at INTEGER NOT NULL,
  name TEXT NOT NULL,
  digest BLOB NOT NULL,
  hash BLOB NOT NULL,
  salt TEXT,
  payload TEXT
) STRICT;
