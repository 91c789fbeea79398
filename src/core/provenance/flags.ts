/** Every flag that screening can raise on a message, and so every name that a contract may ask about. */
export const flagNames = [
  'injection',
  'drift_fast',
  'drift_far',
  'document_changed',
  'document_quarantined',
  'card_number',
  'national_id',
  'api_key',
  'prompt_probe',
  'prompt_leak',
  'self_permission',
  'topic',
  'screening_failed',
] as const;

export type FlagName = (typeof flagNames)[number];

export function isFlagName(name: unknown): name is FlagName {
  return flagNames.some((known) => known === name);
}
