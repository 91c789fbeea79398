import { query } from './database.js';

const replace = (name: string, volatility: string) => `
  ALTER FUNCTION pg_catalog.${name} RENAME TO real_${name};
  CREATE FUNCTION pg_catalog.${name}() RETURNS timestamptz ${volatility} LANGUAGE sql SECURITY DEFINER
    AS 'SELECT pg_catalog.real_${name}() - lag FROM clock.lag';`;

/**
 * Replaces PostgreSQL's clock functions in one database, unless that has been done. Resolves to a function that
 * sets how far behind the real time they are.
 */
export async function installMovableClock(url: string) {
  const [{ installed }] = await query(url, "SELECT to_regnamespace('clock') IS NOT NULL AS installed");
  if (!installed) {
    await query(
      url,
      `CREATE SCHEMA clock;
       CREATE TABLE clock.lag AS SELECT interval '0' AS lag;
       ${replace('now', 'STABLE')} ${replace('statement_timestamp', 'STABLE')} ${replace('clock_timestamp', 'VOLATILE')}`,
    );
  }
  return (lag: string) => query(url, 'UPDATE clock.lag SET lag = $1', [lag]);
}
