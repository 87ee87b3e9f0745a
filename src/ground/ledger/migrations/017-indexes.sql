-- Lets a walk over the tasks that Colibri runs pass by any number of board tasks.
CREATE INDEX tasks_off_board ON tasks (no) WHERE kind != 'board';

-- A call enters it when it is booked, so that admitting one writes no more than before.
CREATE INDEX calls_booked ON calls (attempt) WHERE state != 'reserved';

-- The report looks for the wishes of every task that it lists, and few have any.
CREATE INDEX decisions_wishes ON decisions (task) WHERE rule = 'wish';
