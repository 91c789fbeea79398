import assert from 'node:assert';
import { digestsOf, type Baseline, type Digests } from '../../core/decision/imports/import-merge.js';
import type { StoredRecord } from '../../core/decision/proposal.js';
import type { DecisionLeaf } from '../../core/log/leaf.js';
import type { Keyring } from '../keys/keyring.js';
import { largeLookup, type Lookup } from '../postgres/lookup.js';
import type { Query } from '../postgres/writer-connection.js';
import { versionsSql } from './record-history.js';
import { openRecord } from './sealed-fields.js';

const baselineFormat = 1;

interface StoredBaseline {
  readonly format: number;
  readonly digests: Digests;
  readonly by_importer?: Readonly<Record<string, Digests>>;
  /** Only if a rename has noted it, and no import. */
  readonly creation?: { readonly by: string | null };
}

/** A baseline as it is loaded: sealed, or the record's first version if no import has noted one. */
type LoadedBaseline = string | (StoredRecord & { readonly leaf: string });

const earliestSql = versionsSql({
  entity: `split_part(wanted.key, '/', 1)`,
  id: `substr(wanted.key, strpos(wanted.key, '/') + 1)`,
  order: 'ASC',
});

/** What an import merges a record against. */
export function baselineLookup(keyring: Keyring): Lookup<Baseline | null> {
  return largeLookup('baselines', {
    row: `LATERAL (SELECT coalesce(
      (SELECT to_json(sealed) FROM import_baselines WHERE key = wanted.key),
      (SELECT json_build_object('entity', entity, 'id', id, 'version', version, 'data', data,
          'leaf', (SELECT leaf FROM log_entries WHERE log_entries.position = earliest.position))
        FROM ${earliestSql} AS earliest)) AS baseline OFFSET 0) AS baselines ON true`,
    size: 'octet_length(baseline::text)',
    value: 'baseline',
    open: (loaded: LoadedBaseline, key) => openBaseline(keyring, key, loaded),
    isCacheable: false,
  });
}

/** Those that there are, by key. */
export async function loadBaselines(
  query: Query,
  keyring: Keyring,
  keys: readonly string[],
): Promise<Map<string, Baseline>> {
  if (keys.length === 0) return new Map();
  const lookup = baselineLookup(keyring);
  const [row] = await query<{ items: unknown[] }>(`SELECT (${lookup.sql('$1', '$2::bigint')}) AS items`, [
    JSON.stringify(keys),
    Number.MAX_SAFE_INTEGER,
  ]);
  return new Map(
    keys.flatMap((key, place) => {
      const baseline = lookup.open(row?.items[place], key)?.value;
      return baseline ? [[key, baseline]] : [];
    }),
  );
}

export function baselineRow(
  keyring: Keyring,
  key: string,
  { digests, byImporter, creation }: Baseline,
): { key: string; sealed: string } {
  const stored: StoredBaseline = {
    format: baselineFormat,
    digests,
    by_importer: byImporter,
    creation: creation && { by: creation.by },
  };
  return { key, sealed: keyring.seal(`baseline ${key}`, JSON.stringify(stored)) };
}

function openBaseline(keyring: Keyring, key: string, loaded: LoadedBaseline): Baseline {
  if (typeof loaded === 'string') {
    const {
      format,
      digests,
      by_importer: byImporter,
      creation,
    } = JSON.parse(keyring.unseal(`baseline ${key}`, loaded)) as StoredBaseline;
    assert(format === baselineFormat, 'A later version stored this baseline.');
    return { digests, byImporter, creation };
  }
  const { actor, kind, action } = JSON.parse(loaded.leaf) as DecisionLeaf;
  const by = kind !== 'agent' && action === `${loaded.entity}.create` ? actor : null;
  return { digests: digestsOf(openRecord(keyring, loaded).data), creation: { by } };
}
