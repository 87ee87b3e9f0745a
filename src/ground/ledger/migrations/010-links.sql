-- A row holds up to 256 events of one commit, one a line, and its seq is that of the last.
ALTER TABLE events RENAME COLUMN name TO names;
ALTER TABLE events RENAME COLUMN payload TO payloads;
