export const actorCount = 1_000;
const days = 30;
export const endOfLog = '2026-03-31T00:00:00Z';

/**
 * Adds `count` entries over 30 days to a migrated database, by SQL. Their tree hashes are not real, so
 * the log does not verify. Three in four are denials, and one in three of those has a second finding.
 * A tenth of all fall in one ten-minute burst by one actor. One in 50,000 is a freeze.
 */
export async function fillLog(query, count) {
  await query(`
    CREATE TEMPORARY TABLE made AS
    SELECT n, (SELECT size FROM log_head) + n AS position, md5(n::text)::uuid AS decision,
      (timestamptz '${endOfLog}' - interval '${days} days' + CASE
        WHEN part < 0.5 THEN part / 0.5 * interval '15 days'
        WHEN part < 0.6 THEN interval '15 days' + (part - 0.5) / 0.1 * interval '10 minutes'
        ELSE interval '15 days 10 minutes' + (part - 0.6) / 0.4 * interval '14 days 23 hours' END)::timestamptz(3) AS at,
      'user' || who || '@example.com' AS actor, 'agent' || who % 7 AS agent,
      dice % 4 = 0 AND n % 50000 <> 77 AS allowed,
      CASE WHEN n % 50000 = 77 THEN 7 ELSE floor(7 * (dice / 4 % 1000 / 1000.0) ^ 2)::int END AS kind, dice
    FROM generate_series(0, ${count - 1}) n, LATERAL (SELECT n::float / ${count} AS part, hashint4(n) & 2147483647 AS dice) d,
      LATERAL (SELECT CASE WHEN part >= 0.5 AND part < 0.6 THEN 13
        ELSE floor(${actorCount} * ((hashint4(-n) & 1048575) / 1048576.0::float) ^ 2)::int END AS who) w;

    INSERT INTO log_rows (position, decision, text, hashes)
    SELECT position, decision, json_build_object('format', 1, 'type', 'decision', 'at', at, 'contract', repeat('c', 64),
      'decision', decision, 'actor', actor, 'agent', agent, 'action', 'payment.create',
      'outcome', CASE WHEN allowed THEN 'allowed' ELSE 'denied' END, 'trace_id', NULL), sha256(n::text::bytea)
    FROM made;

    INSERT INTO past_changes (position, ordinal, decision, at, operation, entity, id, version, data)
    SELECT position, 0, decision, at, 'update', 'payment', CASE WHEN n % 10 = 0 THEN 'hot' ELSE 'p' || n END, n,
      jsonb_build_object('recipient', actor, 'quote', 'q1', 'amount', '5.00')
    FROM made WHERE allowed;

    INSERT INTO denials (position, ordinal, decision, at, actor, agent, action, stage, rule, field, effect,
      value_hash, value_masked, contract, trace_id, dry_run)
    SELECT position, ordinal, decision, at, actor, agent,
      (ARRAY['payment.create', 'payment.create', 'payment.create', 'payment.update', 'quote.update', 'payment.create', 'payment.update', 'payment.create', 'payment.create'])[k],
      (ARRAY['param_binding', 'param_binding', 'shape', 'param_binding', 'authz', 'limit', 'check', 'limit', 'param_binding'])[k],
      (ARRAY['assert', 'draws_down', 'type', 'immutable_after_set', 'grant', 'daily_spend', 'no_links', 'runaway', 'bind'])[k],
      (ARRAY['amount', 'amount', 'amount', 'quote', NULL, NULL, 'memo', NULL, 'recipient'])[k],
      (ARRAY['deny', 'deny', 'deny', 'deny', 'deny', 'deny', 'observe', 'freeze', 'override'])[k],
      encode(sha256((dice % 100000)::text::bytea), 'hex'), '5****', repeat('c', 64), NULL, false
    FROM made, generate_series(0, 1) ordinal, LATERAL (SELECT CASE ordinal WHEN 0 THEN kind + 1 ELSE 9 END AS k) kinds
    WHERE NOT allowed AND (ordinal = 0 OR n % 3 = 0) ORDER BY position, ordinal;

    UPDATE log_head SET size = size + ${count};
    DROP TABLE made`);
}
