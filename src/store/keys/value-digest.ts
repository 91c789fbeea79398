import type { FindingWithValue } from '../../core/decision/decision.js';
import type { Json } from '../../core/values/json.js';
import { canonicalValue, searchedTexts } from '../../core/values/canonical.js';
import type { DecisionLeaf, LoggedFinding } from '../../core/log/leaf.js';
import { mask } from '../../core/log/mask.js';
import type { RefusedValues } from '../../core/log/refused-values.js';
import type { Keyring } from './keyring.js';

const domain = 'value';
/** 128 bits keep values apart, at half the size in the log. */
export const refusedHashCharacters = 32;

/** Replaces a finding's raw value by its keyed hash and its mask. */
export function digestFinding(keyring: Keyring, finding: FindingWithValue): LoggedFinding {
  const { stage, rule, field, effect, message, value, maskWhole } = finding;
  if (value === undefined)
    return { stage, rule, field, effect, message, value_hash: null, value_masked: null };
  const { value_hash, value_masked } = digestValue(keyring, value, maskWhole);
  return { stage, rule, field, effect, message, value_hash, value_masked };
}

export function digestValue(
  keyring: Keyring,
  value: Json,
  maskWhole?: boolean,
): { value_hash: string; value_masked: string } {
  const canonical = canonicalValue(value);
  // One mask for each hash, or several spellings of a number or a time would together show more than a quarter.
  const shown = canonical.startsWith('"') ? (JSON.parse(canonical) as string) : canonical;
  return { value_hash: keyring.hash(domain, canonical), value_masked: mask(shown, maskWhole) };
}

/** A value that a denying finding is about can be found by that finding. */
export function digestRefused(
  keyring: Keyring,
  { kept, omitted }: RefusedValues,
  findings: readonly LoggedFinding[],
): Pick<DecisionLeaf, 'values' | 'values_omitted'> {
  const byField = new Map<string | null, string[]>();
  for (const [canonical, field] of kept) {
    const hash = keyring.hash(domain, canonical);
    if (findings.some(({ effect, value_hash }) => effect === 'deny' && value_hash === hash)) continue;
    const hashes = byField.get(field) ?? [];
    byField.set(field, hashes);
    hashes.push(hash.slice(0, refusedHashCharacters));
  }
  const values = [...byField].map(([field, hashes]) => ({ field, hashes }));
  return { values: values.length > 0 ? values : undefined, values_omitted: omitted || undefined };
}

/** Every hash that the log may hold for this value. */
export function valueHashes(keyring: Keyring, value: Json): string[] {
  return searchedTexts(value).flatMap((text) => keyring.hashesUnderAllKeys(domain, text));
}
