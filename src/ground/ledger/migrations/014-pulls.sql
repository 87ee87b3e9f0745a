-- A task's pull request. Its branch on the remote is a line of commits of its own, which stands on the remote's base.
CREATE TABLE pulls (
  no INTEGER PRIMARY KEY,
  task INTEGER NOT NULL UNIQUE REFERENCES tasks,
  repo TEXT NOT NULL,
  state TEXT NOT NULL CHECK (state IN ('opening', 'open', 'merged', 'closed')),
  -- Set while `land --pr` is opening it, so that this goes on after a crash.
  asked TEXT CHECK (asked IN ('ready', 'draft')),
  -- The remote that has the target, and the one that has the branch, which may be a fork.
  remote TEXT NOT NULL,
  fork TEXT NOT NULL,
  branch TEXT NOT NULL,
  target TEXT NOT NULL,
  -- The target, or the branch of the pull request that it is stacked on.
  base TEXT NOT NULL,
  number INTEGER,
  url TEXT,
  revision INTEGER REFERENCES revisions,
  -- The branch's last commit whose change the task has, and one that is being pushed.
  tip TEXT,
  next TEXT,
  -- JSON: the comments and failures that have been dealt with.
  seen TEXT NOT NULL DEFAULT '[]',
  rounds INTEGER NOT NULL DEFAULT 0,
  -- What the task had cost when the operator last proposed it.
  cost_before INTEGER NOT NULL,
  problem TEXT
) STRICT;

CREATE INDEX pulls_open ON pulls (repo) WHERE state = 'open';
CREATE INDEX pulls_watched ON pulls (repo) WHERE state = 'closed' OR asked IS NOT NULL;
