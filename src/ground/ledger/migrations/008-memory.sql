-- JSON: everything that a record says. Rows are only appended and blanked in place. See src/subjects/memory/contents.ts.
CREATE TABLE memory_contents (
  no INTEGER PRIMARY KEY,
  json TEXT NOT NULL
) STRICT;

CREATE TABLE memories (
  -- The entry in memory_changes that added it.
  no INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  scope TEXT NOT NULL,
  thread TEXT,
  -- Records that follow each other in a thread have consecutive places.
  place INTEGER NOT NULL UNIQUE,
  content INTEGER NOT NULL,
  -- Equal for the same thing from the same source.
  digest TEXT NOT NULL,
  -- Equal for near-duplicates.
  gist TEXT NOT NULL,
  author TEXT NOT NULL,
  task TEXT,
  at INTEGER NOT NULL,
  stored_at INTEGER NOT NULL,
  -- The sum of its feedback.
  helped INTEGER NOT NULL DEFAULT 0,
  superseded_by TEXT
) STRICT;

CREATE INDEX memories_by_scope ON memories (scope);
CREATE INDEX memories_by_digest ON memories (digest);
CREATE INDEX memories_by_gist ON memories (scope, gist) WHERE superseded_by IS NULL;
CREATE INDEX memories_by_thread ON memories (scope, thread, place) WHERE thread IS NOT NULL;
CREATE INDEX memories_by_task ON memories (task) WHERE task IS NOT NULL;
CREATE INDEX memories_by_successor ON memories (superseded_by) WHERE superseded_by IS NOT NULL;

CREATE TABLE memory_feedback (
  record INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
  voter TEXT NOT NULL,
  vote INTEGER NOT NULL,
  PRIMARY KEY (record, voter)
) STRICT, WITHOUT ROWID;

-- What projections follow: one entry when a record is added, and one when it is withdrawn. Never pruned.
CREATE TABLE memory_changes (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  scope TEXT NOT NULL,
  place INTEGER NOT NULL
) STRICT;

-- How far each projection that calls a server has followed, and under which settings.
CREATE TABLE memory_projections (
  name TEXT PRIMARY KEY,
  settings TEXT NOT NULL,
  position INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The records that such a projection passed over, since its server would not take them.
CREATE TABLE memory_left_out (
  projection TEXT NOT NULL,
  record INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
  PRIMARY KEY (record, projection)
) STRICT, WITHOUT ROWID;

CREATE TABLE memory_extractions (
  record INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
  content INTEGER NOT NULL UNIQUE,
  method TEXT NOT NULL,
  derived_at INTEGER NOT NULL
) STRICT;

CREATE TABLE memory_vectors (
  record INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
  model TEXT NOT NULL,
  -- One signed byte a dimension.
  vector BLOB NOT NULL
) STRICT;
