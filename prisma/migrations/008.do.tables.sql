-- What an application's row has no column for. `key` is `<entity>/<id>`. A row with no note is at version 1.
CREATE TABLE row_notes (
  key     text COLLATE "C" PRIMARY KEY,
  version integer NOT NULL,
  origins jsonb
);

-- How much of an application's row is in `totals` already. `source` is the drawing column, and `id` the row's.
-- `counted` is the amount that Countersign last left there. `kept` is what the application had drawn with the row
-- by then, which stays spent.
CREATE TABLE row_draws (
  total   text COLLATE "C",
  source  text COLLATE "C",
  id      text COLLATE "C",
  counted numeric NOT NULL,
  kept    numeric NOT NULL,
  PRIMARY KEY (total, source, id)
);
