-- An attempt has a role, and a check shares the number of the work that it follows.
CREATE TABLE attempts_with_roles (
  id TEXT PRIMARY KEY,
  task INTEGER NOT NULL REFERENCES tasks,
  number INTEGER NOT NULL,
  role TEXT NOT NULL DEFAULT 'work',
  agent TEXT NOT NULL,
  spec TEXT NOT NULL,
  confinement TEXT,
  -- The runner's last event that is recorded.
  acked INTEGER NOT NULL DEFAULT 0,
  -- JSON: set when the attempt is told to stop, to where its task goes once it has.
  stop TEXT,
  outcome TEXT,
  started_at INTEGER NOT NULL,
  ended_at INTEGER,
  place TEXT,
  holder TEXT
) STRICT;

INSERT INTO attempts_with_roles
SELECT id, task, number, 'work', agent, spec, confinement, acked, stop, outcome, started_at, ended_at, place, holder
FROM attempts;
DROP TABLE attempts;
ALTER TABLE attempts_with_roles RENAME TO attempts;
CREATE INDEX attempts_by_task ON attempts (task, number);
CREATE INDEX attempts_live ON attempts (agent) WHERE ended_at IS NULL;

-- What the operator has told a task, kept for any agent that takes it over. `message` is its number in `messages`.
CREATE TABLE replies (
  no INTEGER PRIMARY KEY,
  task INTEGER NOT NULL REFERENCES tasks,
  message INTEGER,
  text TEXT NOT NULL
) STRICT;

CREATE INDEX replies_by_task ON replies (task);

INSERT INTO replies (task, text)
SELECT task, event ->> 'text' FROM transcript
WHERE event LIKE '{"type":"prompt"%' AND event ->> 'upTo' > 0 ORDER BY no;
INSERT INTO replies (task, message, text) SELECT task, no, text FROM messages ORDER BY no;

CREATE TABLE revisions (
  no INTEGER PRIMARY KEY,
  task INTEGER NOT NULL REFERENCES tasks,
  number INTEGER NOT NULL,
  repo TEXT NOT NULL,
  target TEXT,
  -- The user's commit beneath it, the commit that its own change starts from, and the one that it ends in.
  root TEXT NOT NULL,
  base TEXT NOT NULL,
  head TEXT NOT NULL,
  by TEXT NOT NULL,
  -- JSON: the closing statement, and the size of the change.
  closing TEXT NOT NULL,
  changes TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  -- The rest is what was found out or decided about it.
  state TEXT NOT NULL CHECK (state IN ('open', 'empty', 'superseded', 'rejected', 'proposed', 'landed')),
  -- JSON: the result of its check.
  checked TEXT,
  grade TEXT,
  -- JSON: the changed paths that policy does not allow, and what it clashes with.
  breaches TEXT,
  clash TEXT,
  accepted_at INTEGER,
  -- The operator's own commit message.
  message TEXT,
  landed_as TEXT,
  UNIQUE (task, number)
) STRICT;

CREATE INDEX revisions_open ON revisions (repo) WHERE state = 'open';
CREATE INDEX revisions_open_by_age ON revisions (no) WHERE state = 'open';

-- All the other revisions whose work one holds, at any depth. One that is `within` is part of its own change, and any
-- other lies beneath its base.
CREATE TABLE includes (
  revision INTEGER NOT NULL REFERENCES revisions,
  included INTEGER NOT NULL REFERENCES revisions,
  within INTEGER NOT NULL,
  PRIMARY KEY (revision, included)
) STRICT, WITHOUT ROWID;

CREATE INDEX includes_by_included ON includes (included);

-- Runs of a check that are wanted, under way or over. `key` covers all that the result depends on.
CREATE TABLE checks (
  no INTEGER PRIMARY KEY,
  task INTEGER NOT NULL REFERENCES tasks,
  purpose TEXT NOT NULL,
  revision INTEGER REFERENCES revisions,
  key TEXT,
  command TEXT NOT NULL,
  root TEXT,
  base TEXT,
  head TEXT,
  -- JSON: what to put to the repository's commit hooks first. With an empty command, that is all.
  hooks TEXT,
  state TEXT NOT NULL CHECK (state IN ('queued', 'running', 'ended')),
  attempt TEXT,
  tries INTEGER NOT NULL DEFAULT 0,
  -- JSON: its result, or why it has none.
  result TEXT,
  problem TEXT,
  ended_at INTEGER
) STRICT;

CREATE INDEX checks_by_key ON checks (key) WHERE key IS NOT NULL;
CREATE INDEX checks_unfinished ON checks (task) WHERE state != 'ended';

CREATE TABLE stagings (
  repo TEXT NOT NULL,
  target TEXT NOT NULL,
  state TEXT NOT NULL,
  -- The last commit that passed, the tasks in it as JSON, and where Colibri last put the branch.
  head TEXT,
  tasks TEXT NOT NULL DEFAULT '[]',
  published TEXT,
  detail TEXT,
  PRIMARY KEY (repo, target)
) STRICT, WITHOUT ROWID;

-- Landings that were asked for together are a batch, which is checked as a whole.
ALTER TABLE landings ADD COLUMN batch INTEGER;
ALTER TABLE landings ADD COLUMN place INTEGER NOT NULL DEFAULT 0;
ALTER TABLE landings ADD COLUMN revision INTEGER REFERENCES revisions;
CREATE INDEX landings_moves ON landings (repo, target, batch, place)
WHERE state = 'landed' AND onto IS NOT NULL AND revision IS NOT NULL;

-- Work that was done becomes revision 1, with the agent's last message for its summary. A task that was reopened
-- keeps its work as a checkpoint.
INSERT INTO revisions (task, number, repo, root, base, head, by, closing, changes, created_at, state, checked, grade)
SELECT no, 1, lane ->> 'repo', request ->> 'base', coalesce(work ->> 'base', request ->> 'base'),
  coalesce(work ->> 'head', work ->> 'base', request ->> 'base'), lane ->> 'by',
  json_object('outcome', 'finished', 'stated', json('true'), 'message', title, 'summary',
    coalesce((SELECT substr(last_message, 1, 2000) FROM panes WHERE task = no), '')),
  coalesce(work -> 'changes', '{"files":0,"insertions":0,"deletions":0,"paths":[],"checkPaths":[]}'), updated_at,
  iif(work ->> '$.changes.files' > 0 AND parent IS NULL, 'open', 'empty'), work -> 'check',
  iif(work ->> '$.check.exitCode' = 0, 'passes', 'unchecked')
FROM tasks WHERE status = 'done' AND kind != 'board' AND lane ->> 'repo' IS NOT NULL ORDER BY no;

UPDATE landings SET batch = no, revision = (SELECT no FROM revisions WHERE task = landings.task AND head = landings.head);
UPDATE landings SET state = 'queued', onto = NULL, merged = NULL WHERE state = 'checking';
UPDATE landings SET state = 'refused', detail = 'The task was reopened.' WHERE state = 'queued' AND revision IS NULL;
UPDATE revisions SET state = 'proposed' WHERE no IN (SELECT revision FROM landings WHERE state = 'proposed');
UPDATE revisions SET state = 'landed', landed_as = head WHERE no IN (SELECT revision FROM landings WHERE state = 'landed');

-- A task that had started holds the work of its dependencies, and of the subtasks that it had collected.
CREATE TEMP TABLE held AS
WITH RECURSIVE direct (task, other, within) AS (
  SELECT task, needs, 0 FROM dependencies JOIN tasks ON no = task WHERE attempts > 0 AND kind != 'board'
  UNION SELECT parent.no, child.no, 1 FROM tasks AS child JOIN tasks AS parent ON parent.id = child.parent
    WHERE child.no <= parent.work ->> 'collected'
), deep (task, other, within) AS (
  SELECT * FROM direct
  UNION SELECT deep.task, direct.other, max(deep.within, direct.within) FROM deep JOIN direct ON direct.task = deep.other
)
SELECT deep.task, revisions.no AS revision, max(within) AS within
FROM deep JOIN revisions ON revisions.task = other JOIN tasks ON tasks.no = deep.task AND lane ->> 'repo' = repo
GROUP BY deep.task, revisions.no;

INSERT INTO includes SELECT no, revision, within FROM held JOIN revisions USING (task);
UPDATE tasks SET work = json_set(coalesce(work, '{}'), '$.includes', json(listed.includes))
FROM (
  SELECT task, json_group_array(json_object('revision', revision, 'within', json(iif(within, 'true', 'false')))) AS includes
  FROM held GROUP BY task
) AS listed WHERE listed.task = no;
DROP TABLE held;

-- Landing a task brought all that it held.
UPDATE revisions SET state = 'landed', landed_as = head
WHERE no IN (SELECT included FROM includes JOIN revisions ON no = revision WHERE state = 'landed');

UPDATE tasks SET work = json_set(work, '$.tips', json_object(work ->> 'branch', json_object('at', work ->> 'head')))
WHERE work ->> 'branch' IS NOT NULL;
UPDATE tasks SET work = json_set(work, '$.unsaved', json('true')) WHERE reason = 'save_failed' AND work IS NOT NULL;
UPDATE tasks SET work = json_set(work, '$.incoming',
  json((SELECT json_group_array(json_object('to', value)) FROM json_each(work, '$.merge'))))
WHERE work ->> 'merge' IS NOT NULL AND status IN ('queued', 'waiting') AND live_attempt IS NULL;
UPDATE tasks SET work = json_remove(work, '$.merge') WHERE work ->> 'merge' IS NOT NULL;
