-- The grade that a revision needs to be ready, and JSON of the lines that no test would miss: `null` if that failed.
ALTER TABLE revisions ADD COLUMN requires TEXT;
ALTER TABLE revisions ADD COLUMN marks TEXT;

-- JSON: the failures that a check is looking for, which have repeated already.
ALTER TABLE checks ADD COLUMN suspects TEXT;

-- Tests that have failed and then passed on the same files.
CREATE TABLE flaky_tests (
  repo TEXT NOT NULL,
  test TEXT NOT NULL,
  seen_at INTEGER NOT NULL,
  PRIMARY KEY (repo, test)
) STRICT, WITHOUT ROWID;
