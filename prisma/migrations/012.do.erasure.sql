-- An erasure that is logged, until all that it covers is gone. `sealed` says what it covers, and is null once only
-- `calls` are left: they had not ended, so their arguments were still needed.
CREATE TABLE erasures (
  position bigint PRIMARY KEY,
  sealed text,
  calls uuid[]
);

-- Only the owner sets `kept_ms`, so the service's role cannot prune what the owner has not given up.
-- Nothing at or after the position `pruned` has been removed.
CREATE TABLE retention (
  kind text PRIMARY KEY,
  kept_ms bigint,
  pruned bigint NOT NULL
);
INSERT INTO retention (kind, pruned) VALUES ('entries', 0), ('denials', 0), ('changes', 0);

-- Where the log's pruning entries are.
CREATE TABLE prunings (
  position bigint PRIMARY KEY
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON prunings EXECUTE FUNCTION refuse_rewrite();

-- The functions below name the one statement that they are about to run. A role that may not run it gains nothing by
-- setting the same, and the owner could drop the trigger anyway. They set it in a query of a table, which Citus runs on
-- the node where the trigger fires. There, a table's name ends in its shard's number.
CREATE OR REPLACE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF current_setting('countersign.removing', true) = TG_OP || ' ' || regexp_replace(TG_TABLE_NAME, '_\d+$', '') THEN
    RETURN NULL;
  END IF;
  RAISE 'The audit log is append-only: this % of % is refused.', TG_OP, TG_TABLE_NAME;
END
$$;

-- Removes up to 1,000 versions of the record that a logged erasure names, from a stretch of the log before it in which
-- its entity had this name. Returns how many.
CREATE FUNCTION erase_versions(erasure bigint, stored_as text, since bigint, until bigint) RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  erased text;
  removed integer;
BEGIN
  SELECT id INTO erased FROM changes JOIN log_entries USING (position)
  WHERE position = erasure AND data ? '$erased' AND strpos(leaf, '"action":"audit:erase","outcome":"allowed"') > 0;
  IF NOT FOUND THEN
    RAISE 'The audit log is append-only: entry % is no erasure of a record.', erasure;
  END IF;
  PERFORM set_config('countersign.removing', 'DELETE changes', true) FROM log_head;
  DELETE FROM changes WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM changes WHERE entity = stored_as AND id = erased COLLATE "C"
      AND position >= since AND position < least(until, erasure) AND NOT data ? '$erased'
    ORDER BY position LIMIT 1000));
  GET DIAGNOSTICS removed = ROW_COUNT;
  PERFORM set_config('countersign.removing', '', true) FROM log_head;
  RETURN removed;
END
$$;

-- Prunes one kind of history up to the position `stop`, if the log's last pruning entry and the owner's setting both
-- allow it. Of `entities`, each record keeps its last version unless that deleted it.
CREATE FUNCTION prune_history(what text, stop bigint, entities text[]) RETURNS void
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
    PERFORM set_config('countersign.removing', 'UPDATE log_entries', true) FROM log_head;
    UPDATE log_entries SET leaf = '{"type":"pruned"}', decision = NULL
    WHERE position >= start AND position < stop AND substring(leaf FROM '"type":"(\w+)"') NOT IN ('contract', 'pruning');
  ELSIF what = 'denials' THEN
    PERFORM set_config('countersign.removing', 'DELETE refused_values', true) FROM log_head;
    DELETE FROM refused_values WHERE position >= start AND position < stop AND hash = ANY (ARRAY(
      SELECT (regexp_matches(leaf, '"([0-9a-f]{32})"', 'g'))[1] FROM log_entries WHERE position >= start AND position < stop));
    PERFORM set_config('countersign.removing', 'DELETE denials', true) FROM log_head;
    DELETE FROM denials WHERE position >= start AND position < stop;
  ELSE
    PERFORM set_config('countersign.removing', 'DELETE changes', true) FROM log_head;
    DELETE FROM changes WHERE ctid = ANY (ARRAY(
      SELECT older.ctid FROM changes AS newer, LATERAL (
        SELECT ctid FROM changes WHERE entity = newer.entity AND id = newer.id AND position <= newer.position
          AND (position, ordinal) < (newer.position, newer.ordinal) ORDER BY position DESC, ordinal DESC LIMIT 1) AS older
      WHERE newer.position >= start AND newer.position < stop
      UNION ALL
      SELECT ctid FROM changes WHERE position >= start AND position < stop AND (operation = 'delete' OR entity <> ALL (entities))));
    PERFORM set_config('countersign.removing', 'UPDATE changes', true) FROM log_head;
    UPDATE changes SET before = NULL WHERE position >= start AND position < stop AND before IS NOT NULL;
  END IF;
  PERFORM set_config('countersign.removing', '', true) FROM log_head;
  UPDATE retention SET pruned = stop WHERE kind = what;
END
$$;

-- They run with the owner's rights, so no caller's schema or temporary table may stand in for ours.
DO $$
BEGIN
  EXECUTE format('ALTER FUNCTION erase_versions SET search_path = %I, pg_temp', current_schema());
  EXECUTE format('ALTER FUNCTION prune_history SET search_path = %I, pg_temp', current_schema());
END
$$;
REVOKE ALL ON FUNCTION erase_versions, prune_history FROM PUBLIC;
