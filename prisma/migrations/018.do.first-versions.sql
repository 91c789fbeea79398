-- A record that has been written once is stored once: its row also says where in the log it was made. In any other row
-- these columns are null, and all versions of that record are in `past_changes`.
ALTER TABLE records ADD COLUMN ordinal smallint, ADD COLUMN position bigint, ADD COLUMN at timestamptz(3), ADD COLUMN decision uuid;
-- Positions only rise, so no page needs room for later entries.
CREATE UNIQUE INDEX records_position_ordinal_key ON records (position, ordinal) WITH (fillfactor = 100) WHERE position IS NOT NULL;

ALTER TABLE changes RENAME TO past_changes;
ALTER TABLE past_changes RENAME CONSTRAINT changes_pkey TO past_changes_pkey;
ALTER INDEX changes_entity_id_position_idx RENAME TO past_changes_entity_id_position_idx;

-- Every version, for reading by position. A `WHERE` inside the union would keep the planner from merging the two indexes.
CREATE VIEW changes WITH (security_invoker) AS
SELECT * FROM (
  SELECT position, ordinal, decision, at, operation, entity, id, version, data, size, before, restores FROM past_changes
  UNION ALL
  SELECT position, ordinal, decision, at, 'create', entity, id, version, data, size, NULL, NULL FROM records
) AS versions WHERE position IS NOT NULL;

-- Whatever statement changes or deletes such a row, its version is kept first. So to move one, set its position to null.
CREATE FUNCTION keep_first_version() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO past_changes (position, ordinal, decision, at, operation, entity, id, version, data)
  VALUES (OLD.position, OLD.ordinal, OLD.decision, OLD.at, 'create', OLD.entity, OLD.id, OLD.version, OLD.data);
  IF TG_OP = 'DELETE' THEN
    RETURN OLD;
  END IF;
  NEW.position := NULL;
  NEW.ordinal := NULL;
  NEW.decision := NULL;
  NEW.at := NULL;
  RETURN NEW;
END
$$;
CREATE TRIGGER keep_first_version BEFORE UPDATE OR DELETE ON records FOR EACH ROW
  WHEN (OLD.position IS NOT NULL) EXECUTE FUNCTION keep_first_version();
CREATE TRIGGER append_only BEFORE TRUNCATE ON records EXECUTE FUNCTION refuse_rewrite();

-- Removes up to 1,000 versions of the record that a logged erasure names, from a stretch of the log before it in which
-- its entity had this name. Returns how many. It finds them as src/store/records/record-history.ts does, which says why.
CREATE OR REPLACE FUNCTION erase_versions(erasure bigint, stored_as text, since bigint, until bigint) RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  erased text;
  removed integer;
BEGIN
  SELECT id INTO erased FROM past_changes JOIN log_entries USING (position)
  WHERE position = erasure AND data ? '$erased' AND strpos(leaf, '"action":"audit:erase","outcome":"allowed"') > 0;
  IF NOT FOUND THEN
    RAISE 'The audit log is append-only: entry % is no erasure of a record.', erasure;
  END IF;
  -- Just after a rename, the row under the former name may still be there.
  UPDATE records SET position = NULL WHERE entity = stored_as AND id = erased COLLATE "C"
    AND position + 0 >= since AND position + 0 < least(until, erasure);
  PERFORM set_config('countersign.removing', 'DELETE past_changes', true) FROM log_head;
  DELETE FROM past_changes WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM past_changes WHERE entity = ANY (ARRAY[stored_as]) AND id = erased COLLATE "C"
      AND position >= since AND position < least(until, erasure) AND NOT data ? '$erased'
    ORDER BY entity, position LIMIT 1000));
  GET DIAGNOSTICS removed = ROW_COUNT;
  PERFORM set_config('countersign.removing', '', true) FROM log_head;
  RETURN removed;
END
$$;

-- No caller's schema or temporary table may stand in for ours.
DO $$
BEGIN
  EXECUTE format('ALTER FUNCTION keep_first_version SET search_path = %I, pg_temp', current_schema());
  EXECUTE format('ALTER FUNCTION erase_versions SET search_path = %I, pg_temp', current_schema());
END
$$;
REVOKE ALL ON FUNCTION keep_first_version FROM PUBLIC;
