import { createDecipheriv } from 'node:crypto';
import { unwrapAll } from '../../../src/store/keys/stored-keys.js';
import { query } from '../../support/database.js';
import { testMasterKey } from '../../support/service.js';

/**
 * The tables in which a text stands, in the clear or sealed. It reads every table of the database and opens whatever looks
 * sealed, without its label, so a table or column that is added later is searched too.
 */
export async function tablesHolding(url: string, sought: RegExp): Promise<string[]> {
  const keys = unwrapAll(Buffer.from(testMasterKey, 'base64'), await query(url, 'SELECT * FROM keys'));
  const { secret } = keys.find(({ purpose }) => purpose === 'encryption');
  const open = (sealed: string) => {
    const bytes = Buffer.from(sealed, 'base64url');
    return createDecipheriv('aes-256-gcm', secret, bytes.subarray(0, 12))
      .update(bytes.subarray(12, -16))
      .toString();
  };
  const tables = await query(
    url,
    `SELECT tablename AS name, query_to_xml(format('SELECT t::text FROM %I.%I t', schemaname, tablename), true, false, '')::text AS rows
     FROM pg_tables WHERE schemaname IN ('countersign', 'public') ORDER BY 1`,
  );
  const holds = (rows: string) =>
    sought.test(rows.replace(/\b1\.([\w-]{38,})/g, (_, sealed) => open(sealed)));
  return tables.filter(({ rows }) => holds(rows)).map(({ name }) => name);
}
