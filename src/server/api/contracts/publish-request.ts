import { maxContractBytes, maxContractFiles } from '../../../core/contract/bounds.js';
import type { SourceFile } from '../../../core/contract/contract.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../../core/values/json.js';
import { ServiceError } from '../../platform/errors/service-error.js';

export const maxPathBytes = 1024;
const maxEscapedBytesPerByte = 6;
/** The largest contract fits however its JSON is escaped. The second `maxPathBytes` is for each file's keys and layout. */
export const maxPublishBodyBytes =
  maxEscapedBytesPerByte * (maxContractBytes + maxContractFiles * maxPathBytes) +
  maxContractFiles * maxPathBytes;

export interface PublishRequest {
  readonly files: readonly SourceFile[];
  readonly replaces: string | undefined;
  readonly dryRun: boolean;
  readonly restart: readonly string[];
}

export function readPublishRequest(body: Json | undefined): PublishRequest {
  const {
    files,
    replaces,
    dry_run: dryRun = false,
    restart = [],
  } = objectWith(body, 'The body', ['files', 'replaces', 'dry_run', 'restart']);
  if (replaces !== undefined && typeof replaces !== 'string')
    throw invalid('"replaces" must be a contract id.');
  if (typeof dryRun !== 'boolean') throw invalid('"dry_run" must be true or false.');
  if (!isJsonArray(restart) || !restart.every((name) => typeof name === 'string'))
    throw invalid('"restart" must be a list of names, such as "monthly" or "order.total".');
  return { files: readFiles(files), replaces, dryRun, restart };
}

export function readFiles(files: Json | undefined): SourceFile[] {
  if (!isJsonArray(files)) throw invalid('"files" must be a list of { path, text }.');
  const sources = files.map((file, index) => readFile(file, `files[${index}]`));
  if (new Set(sources.map(({ path }) => path)).size < sources.length)
    throw invalid('Two files have the same path.');
  return sources;
}

function readFile(json: Json, name: string): SourceFile {
  const { path, text } = objectWith(json, name, ['path', 'text']);
  if (typeof path !== 'string' || !isContractPath(path)) {
    throw invalid(
      `${name}.path must be a relative path of at most ${maxPathBytes} bytes that ends in .yaml or .yml, with forward slashes, no colon after a drive letter, no control characters and no part that starts with a dot.`,
    );
  }
  if (typeof text !== 'string' || !text.isWellFormed() || text.includes('\0'))
    throw invalid(`${name}.text must be Unicode text without NUL.`);
  return { path, text };
}

/** Whoever fetches a version may write its files into a folder, so no path may lead out of it. */
function isContractPath(path: string): boolean {
  return (
    Buffer.byteLength(path) <= maxPathBytes &&
    /\.ya?ml$/i.test(path) &&
    !/^[a-z]:|[\\\p{Cc}\p{Cs}]/iu.test(path) &&
    path.split('/').every((part) => part !== '' && !part.startsWith('.'))
  );
}

export function objectWith(
  json: Json | undefined,
  name: string,
  keys: readonly string[],
): Partial<JsonObject> {
  if (isJsonObject(json) && Object.keys(json).every((key) => keys.includes(key))) return json;
  throw invalid(`${name} must be an object with no keys but: ${keys.join(', ')}.`);
}

export function invalid(detail: string): ServiceError {
  return new ServiceError('invalid_request', detail);
}
