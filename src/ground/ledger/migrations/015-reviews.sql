-- JSON: what a reviewer made of it.
ALTER TABLE revisions ADD COLUMN review TEXT;

CREATE INDEX revisions_in_review ON revisions (task) WHERE review ->> 'verdict' = 'pending';
