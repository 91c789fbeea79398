import type { Entity } from '../../contract/contract.js';
import type { Draft } from '../draft.js';

/**
 * Marks the unmarked findings from index `first` on as those of this entity or action input, and
 * drops their values where those may be sensitive: a misspelt field may hold a secret too.
 */
export function attributeFindings(
  { findings }: Draft,
  { name, fields }: Entity,
  first = 0,
  preface = '',
): void {
  for (let index = first; index < findings.length; index++) {
    const finding = findings[index];
    if (!finding || finding.owner !== undefined) continue;
    const isSecret =
      finding.field === null
        ? [...fields.values()].some(({ sensitive }) => sensitive)
        : fields.get(finding.field)?.sensitive;
    const { stage, rule, field, effect, maskWhole } = finding;
    // A check's message is the contract's own, and is left as it was written.
    const message = stage === 'check' ? finding.message : preface + finding.message;
    const value = isSecret ? undefined : finding.value;
    findings[index] = { stage, rule, field, effect, message, value, maskWhole, owner: name };
  }
}
