import type { FindingWithValue } from '../decision/decision.js';
import { numberIn } from '../decision/number.js';
import type { Json } from '../json/json.js';
import { canonicalValue } from '../log/canonical.js';
import type { LoggedFinding } from '../log/leaf.js';
import { mask } from '../log/mask.js';
import type { Keyring } from './keyring.js';

const domain = 'value';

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
  // One mask for each hash, or several spellings of a number would together show more than a quarter.
  const shown = typeof value === 'string' && !numberIn(value) ? value : canonical;
  return { value_hash: keyring.hash(domain, canonical), value_masked: mask(shown, maskWhole) };
}

/** Every hash that the log may hold for this value. */
export function valueHashes(keyring: Keyring, value: Json): string[] {
  return keyring.hashesUnderAllKeys(domain, canonicalValue(value));
}
