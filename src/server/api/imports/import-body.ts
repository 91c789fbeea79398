import type { Row } from '../../../core/decision/imports/import-merge.js';
import { isJsonArray, isJsonObject, type Json } from '../../../core/values/json.js';
import { isUuid } from '../../../store/writer/new-id.js';
import { ServiceError } from '../../platform/errors/service-error.js';

export const maxRowsPerRequest = 500;

export interface ImportBody {
  readonly entity: string;
  readonly rows: readonly Row[];
  readonly overwrite: boolean;
  readonly dryRun: boolean;
  /** The dry run that these rows go on with. */
  readonly rehearsal?: string;
  /** Another request will go on with this dry run. */
  readonly more: boolean;
}

export function readImportBody(entity: string, body: Json | undefined): ImportBody {
  const {
    rows,
    dry_run: dryRun = false,
    overwrite = false,
    more = false,
    rehearsal,
    ...unknown
  } = isJsonObject(body) ? body : {};
  const areFlags = typeof dryRun === 'boolean' && typeof overwrite === 'boolean' && typeof more === 'boolean';
  if (!isJsonArray(rows) || !areFlags || Object.keys(unknown).length > 0) {
    throw invalidBody(
      'The body must have a list "rows", may have "rehearsal" and the booleans "dry_run", "more" and "overwrite", and has nothing else.',
    );
  }
  if (rows.length > maxRowsPerRequest) throw invalidBody(`Send at most ${maxRowsPerRequest} rows at a time.`);
  if (rehearsal !== undefined && !(typeof rehearsal === 'string' && isUuid(rehearsal)))
    throw invalidBody('"rehearsal" must be the one from the last answer.');
  if (!dryRun && (more || rehearsal !== undefined))
    throw invalidBody('"more" and "rehearsal" are only for a dry run.');
  return { entity, rows: rows.map(readRow), overwrite, dryRun, rehearsal: rehearsal?.toLowerCase(), more };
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

function invalidBody(detail: string): ServiceError {
  return new ServiceError('invalid_body', detail);
}
