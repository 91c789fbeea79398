import type { Contract } from '../contract/contract.js';
import { shapeOfType } from '../contract/shape-type.js';
import { presentReturns } from '../decision/answers/returns.js';
import type { Decision } from '../decision/decision.js';
import { presentFinding } from '../decision/present.js';
import { sameValue } from '../decision/stages/candidate.js';
import { readValue } from '../contract/field-value.js';
import { stringifyJson } from '../values/stringify.js';
import { own } from '../values/value.js';
import type { Difference } from './compare-records.js';
import { jsonOf } from './read/values.js';
import type { Expected, IdOf } from './test-case.js';

/** Compares what the caller is told: a finding's message, and the values that the action returns. */
export function compareAnswer(
  contract: Contract,
  { message, returns }: Expected,
  decision: Decision | undefined,
  idOf: IdOf,
): Difference[] {
  if (!decision) return [];
  const differences: Difference[] = [];
  const messages = decision.findings.map((finding) => presentFinding(finding).message);
  if (message !== undefined && !messages.some((each) => each.includes(message)))
    differences.push({ subject: 'message', expected: message, actual: messages.join(' ') || 'none' });

  const action = contract.actions.get(decision.action ?? '');
  const shown = presentReturns(contract, decision).returns ?? {};
  for (const { key, value } of returns) {
    const subject = `returns ${key.text}`;
    const type = action?.kind === 'named' ? action.returns?.get(key.text)?.node.type : undefined;
    if (!type) {
      differences.push({ subject, expected: 'The action returns this.', actual: 'It has no such name.' });
      continue;
    }
    const shape = shapeOfType(type);
    const [expected, actual] = [jsonOf(value, shape, idOf), own(shown, key.text) ?? null];
    const [a, b] = [expected, actual].map((json) => (json === null ? undefined : readValue(shape, json)));
    if (a === undefined ? expected === null && actual === null : sameValue(a, b)) continue;
    differences.push({ subject, expected: stringifyJson(expected), actual: stringifyJson(actual) });
  }
  return differences;
}
