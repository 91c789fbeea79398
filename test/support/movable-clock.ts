import { query } from './database.js';

/**
 * Shadows PostgreSQL's clock functions for the later sessions of one database, which find these first on
 * their search path. Resolves to a function that sets how far behind the real time they are.
 */
export async function installMovableClock(url: string) {
  await query(
    url,
    `CREATE SCHEMA clock;
     CREATE TABLE clock.lag AS SELECT interval '0' AS lag;
     CREATE FUNCTION clock.now() RETURNS timestamptz STABLE LANGUAGE sql
       AS 'SELECT pg_catalog.now() - lag FROM clock.lag';
     CREATE FUNCTION clock.clock_timestamp() RETURNS timestamptz VOLATILE LANGUAGE sql
       AS 'SELECT pg_catalog.clock_timestamp() - lag FROM clock.lag';
     ALTER DATABASE ${new URL(url).pathname.slice(1)} SET search_path = public, clock, pg_catalog`,
  );
  return (lag: string) => query(url, 'UPDATE clock.lag SET lag = $1', [lag]);
}
