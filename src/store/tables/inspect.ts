import type { TableName } from '../../core/contract/contract.js';
import { withClient } from '../postgres/connection.js';
import { readCatalog, type Catalog } from './catalog.js';

/** The catalog of a schema, of these further tables, and of those that any of them refer to. It changes nothing. */
export function inspectSchema(url: string, schema: string, tables: readonly TableName[]): Promise<Catalog> {
  return withClient('DATABASE_URL', url, async (client) => {
    await client.query('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL search_path = pg_catalog');
    const named = await readCatalog(client, { tables, schemas: [schema] });
    const targets = named.relations.flatMap(({ foreignKeys }) => foreignKeys.map(({ target }) => target));
    const others = targets.filter((target) => target.schema !== schema);
    return others.length === 0
      ? named
      : readCatalog(client, { tables: [...tables, ...others], schemas: [schema] });
  });
}
