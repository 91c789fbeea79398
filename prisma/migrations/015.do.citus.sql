-- Called only on Citus. Until the transaction ends, a move of this schema to another worker cannot take effect, which
-- would leave its row locks behind. A move locks the shards in order, so holding the first cannot deadlock with it.
CREATE FUNCTION stay_on_node() RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  share_lock CONSTANT integer := 5;
BEGIN
  PERFORM lock_shard_metadata(share_lock, ARRAY[min(shardid)])
  FROM pg_dist_partition AS head JOIN pg_dist_partition AS other USING (colocationid)
    JOIN pg_dist_shard AS shard ON shard.logicalrelid = other.logicalrelid
  WHERE head.logicalrelid = 'log_head'::regclass HAVING count(*) > 0;
END
$$;
DO $$
BEGIN
  EXECUTE format('ALTER FUNCTION stay_on_node SET search_path = %I, pg_temp', current_schema());
END
$$;
REVOKE ALL ON FUNCTION stay_on_node FROM PUBLIC;
