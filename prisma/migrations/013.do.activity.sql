-- Each subject, agent and kind of token that the log has a decision of. `id` is a hash of those three.
CREATE TABLE callers (
  id bigint PRIMARY KEY,
  actor text COLLATE "C" NOT NULL,
  agent text COLLATE "C",
  kind text NOT NULL,
  user_name text COLLATE "C"
);
CREATE INDEX callers_actor_idx ON callers (actor);
CREATE INDEX callers_user_name_idx ON callers (user_name);

-- Where a caller's decisions are in one batch: at `position`, and so many entries after it.
CREATE TABLE activity (
  caller bigint,
  position bigint,
  later integer[],
  PRIMARY KEY (caller, position)
);

-- The decisions that were undone. `last` is the latest undo of one, or of that undo.
CREATE TABLE undos (
  decision uuid PRIMARY KEY,
  last uuid NOT NULL,
  is_undone boolean NOT NULL
);

-- `before` is an application's row as the write found it. `restores` is the decision whose write an undo has put back.
ALTER TABLE changes ADD COLUMN before jsonb, ADD COLUMN restores uuid;

-- The entries so far. Only the words that name the proposer are parsed, so a damaged leaf does not stop the upgrade.
WITH entries AS MATERIALIZED (
  SELECT position, words, ('x' || left(encode(sha256(convert_to(words, 'UTF8')), 'hex'), 16))::bit(64)::bigint AS caller,
    substring(leaf FROM '"held":[{]"user":("(?:[^"\\]|\\.)*")') AS user_name
  FROM log_entries,
    substring(leaf FROM '"actor":"(?:[^"\\]|\\.)*","agent":(?:null|"(?:[^"\\]|\\.)*"),"kind":"[a-z]+"') AS words
  WHERE words IS NOT NULL
), indexed AS (
  INSERT INTO activity SELECT caller, position FROM entries
)
INSERT INTO callers
SELECT caller, who ->> 'actor', who ->> 'agent', who ->> 'kind', user_name::json #>> '{}'
FROM (SELECT caller, min(words) AS words, max(user_name) AS user_name FROM entries GROUP BY caller) AS seen,
  LATERAL (SELECT ('{' || words || '}')::json) AS parsed (who);
