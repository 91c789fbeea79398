-- What leaves have in common. `id` is a hash of `text`, and src/store/transaction/packed-leaf.ts describes both.
CREATE TABLE leaf_templates (
  id text COLLATE "C" PRIMARY KEY,
  text text NOT NULL
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON leaf_templates EXECUTE FUNCTION refuse_rewrite();

-- In a row with no `templates`, `text` is the whole leaf, so the rows so far stay as they are.
-- The columns of fixed width come last, where they need the least padding. A ninth would add 8 bytes to a row with a null.
ALTER TABLE log_entries RENAME TO log_rows;
ALTER TABLE log_rows RENAME leaf TO text;
ALTER INDEX log_entries_pkey RENAME TO log_rows_pkey;
ALTER INDEX log_entries_decision_idx RENAME TO log_rows_decision_idx;
ALTER TABLE log_rows ADD COLUMN templates text COLLATE "C", ADD COLUMN bytes bytea, ADD COLUMN at timestamptz, ADD COLUMN caller bigint;

-- Each line of a template after the first begins with a letter, which stands for a value. It raises no error for a
-- damaged row, so that an auditor is shown what is there.
CREATE FUNCTION fill_template(template text, texts text[], bytes bytea, at timestamptz, decision uuid, caller text[])
RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  lines text[] := string_to_array(template, E'\n');
  -- A copy, since a large value would be fetched again for each slice of it.
  whole bytea := bytes || '';
  next_byte integer := 1;
  next_text integer := 1;
  slot "char";
BEGIN
  FOR line IN 2 .. cardinality(lines) LOOP
    slot := lines[line];
    lines[line] := CASE slot
      WHEN 's' THEN coalesce(texts[next_text], '')
      WHEN 'x' THEN encode(substr(whole, next_byte, 16), 'hex')
      WHEN 'h' THEN encode(substr(whole, next_byte, 32), 'hex')
      WHEN 'u' THEN rpad(encode(substr(whole, next_byte, 16), 'hex'), 32, '0')::uuid::text
      WHEN 't' THEN to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')
      WHEN 'd' THEN decision::text
      WHEN 'a' THEN to_json(caller[1])::text
      WHEN 'g' THEN coalesce(to_json(caller[2])::text, 'null')
    END || substr(lines[line], 2);
    IF slot = 's' THEN
      next_text := next_text + 1;
    ELSIF slot IN ('x', 'u', 'h') THEN
      next_byte := next_byte + CASE slot WHEN 'h' THEN 32 ELSE 16 END;
    END IF;
  END LOOP;
  RETURN array_to_string(lines, '');
END
$$;

-- The id in `callers` of whoever a whole leaf names. Inlined, it would be planned again for every batch.
CREATE FUNCTION caller_in(leaf text) RETURNS bigint LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN ('x' || left(encode(sha256(convert_to(
    substring(leaf FROM '"actor":"(?:[^"\\]|\\.)*","agent":(?:null|"(?:[^"\\]|\\.)*"),"kind":"[a-z]+"'), 'UTF8')), 'hex'), 16))::bit(64)::bigint;
END
$$;

-- The log as it is read. `leaf` is exactly the text that was hashed.
CREATE VIEW log_entries WITH (security_invoker) AS
SELECT position, decision,
  CASE WHEN templates IS NULL THEN text ELSE fill_template(
    array_to_string(ARRAY(
      SELECT coalesce((SELECT leaf_templates.text FROM leaf_templates WHERE id = part), part)
      FROM unnest(string_to_array(templates, ' ')) AS part), ''),
    string_to_array(text, E'\n'), bytes, at, decision, (SELECT ARRAY[actor, agent] FROM callers WHERE id = caller)
  ) COLLATE "default" END AS leaf,
  hashes, coalesce(caller, caller_in(text)) AS caller
FROM log_rows;

DROP TABLE activity;
CREATE INDEX log_rows_caller_idx ON log_rows (coalesce(caller, caller_in(text)), position)
WHERE coalesce(caller, caller_in(text)) IS NOT NULL;

-- A trigger for each row guards a table that the service's role may update, so no setting may get past one.
CREATE OR REPLACE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_LEVEL = 'STATEMENT'
    AND current_setting('countersign.removing', true) = TG_OP || ' ' || regexp_replace(TG_TABLE_NAME, '_\d+$', '') THEN
    RETURN NULL;
  END IF;
  RAISE 'The audit log is append-only: this % of % is refused.', TG_OP, TG_TABLE_NAME;
END
$$;

-- A caller's subject and agent are now part of its leaves.
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON callers EXECUTE FUNCTION refuse_rewrite();
CREATE TRIGGER same_caller AFTER UPDATE OF id, actor, agent ON callers FOR EACH ROW EXECUTE FUNCTION refuse_rewrite();

-- Removes those of these callers that no entry names. A batch adds a caller only if it does not find them, so this
-- takes the log's lock.
CREATE FUNCTION prune_callers(ids bigint[]) RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  PERFORM FROM log_head ORDER BY size DESC LIMIT 1 FOR UPDATE;
  PERFORM set_config('countersign.removing', 'DELETE callers', true) FROM log_head;
  DELETE FROM callers WHERE id = ANY (ids)
    AND (SELECT position FROM log_entries WHERE caller = callers.id ORDER BY position DESC LIMIT 1) IS NULL;
  PERFORM set_config('countersign.removing', '', true) FROM log_head;
END
$$;

-- Prunes one kind of history up to the position `stop`, if the log's last pruning entry and the owner's setting both
-- allow it. Of `entities`, each record keeps its last version unless that deleted it. It finds versions as `erase_versions` does.
CREATE OR REPLACE FUNCTION prune_history(what text, stop bigint, entities text[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  start bigint;
  cutoff timestamptz;
  announced bigint;
BEGIN
  SELECT pruned, now() - kept_ms * interval '1 millisecond' INTO start, cutoff FROM retention WHERE kind = what FOR UPDATE;
  IF stop <= start THEN
    RETURN;
  END IF;
  SELECT leaf::json -> 'before' ->> what INTO announced FROM log_entries
  WHERE position = (SELECT max(position) FROM prunings) AND starts_with(leaf, '{"format":1,"type":"pruning",');
  -- Each row's own time counts, since a later row with an old time would otherwise vouch for those before it.
  IF (cutoff IS NOT NULL AND stop <= announced) IS NOT true OR EXISTS (
    SELECT FROM log_entries WHERE position >= start AND position < stop
      AND substring(leaf FROM '"at":"([^"]+)"')::timestamptz > cutoff
  ) THEN
    RAISE 'The audit log is append-only: its % before % are not due to be pruned.', what, stop;
  END IF;

  IF what = 'entries' THEN
    PERFORM set_config('countersign.removing', 'UPDATE log_rows', true) FROM log_head;
    UPDATE log_rows SET text = '{"type":"pruned"}', decision = NULL, templates = NULL, bytes = NULL, at = NULL, caller = NULL
    WHERE position >= start AND position < stop
      AND (templates IS NOT NULL OR substring(text FROM '"type":"(\w+)"') NOT IN ('contract', 'pruning'));
  ELSIF what = 'denials' THEN
    PERFORM set_config('countersign.removing', 'DELETE refused_values', true) FROM log_head;
    DELETE FROM refused_values WHERE position >= start AND position < stop AND hash = ANY (ARRAY(
      SELECT (regexp_matches(leaf, '"([0-9a-f]{32})"', 'g'))[1] FROM log_entries WHERE position >= start AND position < stop));
    PERFORM set_config('countersign.removing', 'DELETE denials', true) FROM log_head;
    DELETE FROM denials WHERE position >= start AND position < stop;
  ELSE
    -- The writer may be moving these to their entity's new name. Waiting for it could deadlock, and the next run goes on.
    PERFORM FROM records WHERE position >= start AND position < stop AND entity <> ALL (entities) FOR UPDATE NOWAIT;
    UPDATE records SET position = NULL WHERE position >= start AND position < stop AND entity <> ALL (entities);
    PERFORM set_config('countersign.removing', 'DELETE past_changes', true) FROM log_head;
    DELETE FROM past_changes WHERE ctid = ANY (ARRAY(
      SELECT older.ctid FROM changes AS newer, LATERAL (
        SELECT ctid FROM past_changes WHERE entity = ANY (ARRAY[newer.entity]) AND id = newer.id AND position <= newer.position
          AND (position, ordinal) < (newer.position, newer.ordinal)
        ORDER BY entity DESC, position DESC FETCH FIRST ROW WITH TIES) AS older
      WHERE newer.position >= start AND newer.position < stop
      UNION ALL
      SELECT ctid FROM past_changes WHERE position >= start AND position < stop AND (operation = 'delete' OR entity <> ALL (entities))));
    PERFORM set_config('countersign.removing', 'UPDATE past_changes', true) FROM log_head;
    UPDATE past_changes SET before = NULL WHERE position >= start AND position < stop AND before IS NOT NULL;
  END IF;
  PERFORM set_config('countersign.removing', '', true) FROM log_head;
  UPDATE retention SET pruned = stop WHERE kind = what;
END
$$;

-- No caller's schema or temporary table may stand in for ours.
DO $$
BEGIN
  EXECUTE format('ALTER FUNCTION prune_callers SET search_path = %I, pg_temp', current_schema());
  EXECUTE format('ALTER FUNCTION prune_history SET search_path = %I, pg_temp', current_schema());
END
$$;
REVOKE ALL ON FUNCTION prune_callers, fill_template, caller_in FROM PUBLIC;
