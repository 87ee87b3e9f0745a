-- A failure that the operator has yet to retry, reject or dismiss. It asks for attention however old it is.
ALTER TABLE panes ADD COLUMN unhandled INTEGER NOT NULL DEFAULT 0;
UPDATE panes SET unhandled = 1 WHERE NOT dismissed AND task IN (
  SELECT no FROM tasks WHERE status = 'failed' AND work ->> 'rejected' IS NULL
    AND coalesce(key, '') NOT GLOB 'colibri:doctor:*' AND coalesce(key, '') NOT GLOB 'colibri:landing:*');
CREATE INDEX panes_unhandled ON panes (closed_at) WHERE unhandled;

-- A daily or monthly cap that the operator has raised for the period that starts on `day`. It holds only while the
-- config still gives the limit `over`. Amounts are in nano-dollars or tokens.
CREATE TABLE raised_caps (
  cap TEXT PRIMARY KEY,
  day TEXT NOT NULL,
  over INTEGER NOT NULL,
  amount INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX calls_by_time ON calls (at);

-- `task_day` is what one task spent on one day.
INSERT INTO spend
SELECT 'task_day', task, day, count(*), sum(tokens ->> 'input'), sum(tokens ->> 'output'), sum(tokens ->> 'cacheRead'),
  sum(tokens ->> 'cacheWrite'), sum(tokens ->> 'reasoning'), sum(coalesce(nanos, 0)), sum(state != 'reported'),
  sum(iif(state != 'reported', coalesce(nanos, 0), 0)), sum(iif(billing = 'unpriced' AND nanos IS NULL, total, 0)),
  sum(iif(billing = 'subscription', total, 0))
FROM (
  SELECT *, payer ->> '$.family[0]' AS task, payer ->> 'billing' AS billing,
    (tokens ->> 'input') + (tokens ->> 'output') + (tokens ->> 'cacheRead') + (tokens ->> 'cacheWrite') AS total
  FROM calls WHERE day IS NOT NULL
) WHERE task IS NOT NULL AND total > 0 GROUP BY task, day;

-- Why it could not submit its job when it was last due. Null once it has, or has been changed or paused.
ALTER TABLE schedules ADD COLUMN problem TEXT;
UPDATE schedules SET problem = (
  SELECT iif(outcome = 'failed', detail, NULL) FROM firings WHERE schedule = schedules.no ORDER BY no DESC LIMIT 1
) WHERE NOT paused;
CREATE INDEX schedules_broken ON schedules (no) WHERE problem IS NOT NULL;

-- JSON: the commands that it has offered since it was paired, and that the operator has turned down.
ALTER TABLE nodes ADD COLUMN declined TEXT NOT NULL DEFAULT '[]';
