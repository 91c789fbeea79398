-- An hour that is over keeps its tallies by the minute only if they are at most half as many as its rows: see
-- src/store/denials/tallies.ts. What is kept is copied out and back, since DELETE would not shrink the table's files.
CREATE TABLE kept_tallies AS
SELECT series, at, key, actor, agent, action, stage, rule, field, effect, count, first_position, last_position
FROM (
  SELECT *, 2 * count(*) OVER in_hour <= sum(count) OVER in_hour AS pays FROM denial_tallies
  WINDOW in_hour AS (PARTITION BY series, date_bin('1 hour', at, 'epoch'))
) tallies
WHERE pays OR series NOT IN ('kinds/minute', 'all/minute')
  OR at >= (SELECT max(at) FROM denial_tallies WHERE series = 'kinds/hour');
TRUNCATE denial_tallies;
INSERT INTO denial_tallies SELECT * FROM kept_tallies;
DROP TABLE kept_tallies;
