import type { Row, RowImport } from '../decision/import-row.js';
import { Problem } from '../http/problem.js';
import { isJsonArray, isJsonObject, type Json } from '../json/json.js';

export const maxRowsPerRequest = 500;
export const maxEarlierRows = 64;

export function readImportBody(entity: string, body: Json | undefined): RowImport[] {
  const { rows, dry_run: dryRun = false, ...unknown } = isJsonObject(body) ? body : {};
  if (!isJsonArray(rows) || typeof dryRun !== 'boolean' || Object.keys(unknown).length > 0) {
    throw invalidBody(
      'The body must have a list "rows", may have a boolean "dry_run", and has nothing else.',
    );
  }
  if (rows.length > maxRowsPerRequest) throw invalidBody(`Send at most ${maxRowsPerRequest} rows at a time.`);
  return rows.map((json) => {
    const { after = [], ...row } = isJsonObject(json) ? json : {};
    if (!isJsonArray(after) || after.length > (dryRun ? maxEarlierRows : 0)) {
      throw invalidBody(`"after" is only for a dry run, and lists at most ${maxEarlierRows} rows.`);
    }
    return { entity, row: readRow(row), dryRun, after: after.map(readRow) };
  });
}

function readRow(json: Json): Row {
  const { id, input = {}, unset = [], ...unknown } = isJsonObject(json) ? json : {};
  const isNames = isJsonArray(unset) && unset.every((name) => typeof name === 'string');
  if (typeof id === 'string' && isJsonObject(input) && isNames && Object.keys(unknown).length === 0) {
    return { id, input, unset };
  }
  throw invalidBody(
    'A row must have a string "id", and may have an object "input" and a list of names "unset".',
  );
}

function invalidBody(detail: string): Problem {
  return new Problem(400, 'invalid_body', detail);
}
