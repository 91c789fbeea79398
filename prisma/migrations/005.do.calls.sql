-- The `calls` table is the queue. Version 0.1.0 kept a second one, in a schema beside this one.
DROP FUNCTION IF EXISTS queue_calls(json);
DO $$ BEGIN
  IF to_regclass(format('%I._private_jobs', current_schema() || '_jobs')) IS NOT NULL THEN
    EXECUTE format('DROP SCHEMA %I CASCADE', current_schema() || '_jobs');
  END IF;
END $$;

ALTER TABLE calls
  ADD connector   text COLLATE "C",
  ADD actor       text,
  ADD agent       text,
  ADD lease       uuid,
  ADD lease_until timestamptz(3);

UPDATE calls SET connector = split_part(operation, '.', 1);
-- An attempt that was under way has lost its sender.
UPDATE calls SET lease = id, lease_until = at, cause = NULL WHERE state = 'queued' AND job IS NOT NULL;
-- A leaf may hold escapes that PostgreSQL refuses in JSON, so only these members are parsed.
UPDATE calls SET
  actor = proposer[1]::json #>> '{}',
  agent = CASE WHEN proposer[3] = 'agent' THEN coalesce(proposer[2]::json #>> '{}', '') END
FROM log_entries,
  regexp_match(leaf, '"actor":("(?:[^"\\]|\\.)*"),"agent":(null|"(?:[^"\\]|\\.)*"),"kind":"(\w+)"') AS proposer
WHERE log_entries.decision = calls.decision AND proposer IS NOT NULL AND state IN ('queued', 'unknown');

ALTER TABLE calls ALTER connector SET NOT NULL, DROP job;
CREATE INDEX calls_state_connector_due_at_idx ON calls (state, connector, due_at);

CREATE TABLE call_subjects (
  call     uuid NOT NULL,
  subject  text COLLATE "C" NOT NULL,
  ended    bigint,
  ended_at timestamptz(3),
  PRIMARY KEY (call, subject)
);
CREATE INDEX call_subjects_subject_ended_idx ON call_subjects (subject, ended);
-- Arguments are sealed, so the service puts their subjects in the place of these marks when it starts.
INSERT INTO call_subjects (call, subject) SELECT id, '' FROM calls WHERE state IN ('queued', 'unknown');

CREATE TABLE call_draws (
  decision   uuid NOT NULL,
  total      text COLLATE "C" NOT NULL,
  amount     numeric NOT NULL,
  only_calls boolean NOT NULL,
  PRIMARY KEY (decision, total)
);

CREATE TABLE log_place (
  id              integer PRIMARY KEY,
  place           text,
  stepped_back_at timestamptz(3) NOT NULL,
  server_started  text
);
-- Version 0.1.0 kept the first parts of the place in this comment.
INSERT INTO log_place VALUES (1, obj_description('calls'::regclass, 'pg_class'), 'epoch');
COMMENT ON TABLE calls IS NULL;
