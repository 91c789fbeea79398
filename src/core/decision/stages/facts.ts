import type { Fact } from '../../contract/connector.js';
import { own, type Values } from '../../values/value.js';
import { canonicalJson } from '../../values/canonical.js';
import { argumentsFor } from '../actions/assignments.js';
import type { Candidate } from './candidate.js';
import { isRecordId } from '../state/term.js';

/**
 * Makes a fact an operand of the action's rules, or notes that it must be fetched. Nothing is
 * fetched for a proposal that is denied already.
 */
export function resolveFact(input: Candidate, { name, operation, args: assignments, scope }: Fact): void {
  const { draft } = input;
  const reads = [...assignments.values()].flatMap(({ value }) => [...value.variables]);
  const waits = input.findings.deniesBeforeLimit || reads.some((operand) => input.unusable.has(operand));
  input.unusable.add(name);
  if (waits) return;

  const prepared = argumentsFor(operation, assignments, input.context());
  let answer: Values | null | undefined = null;
  if ('args' in prepared) {
    const key = canonicalJson([draft.contract.id, operation.name, prepared.args]);
    answer = draft.fetched?.get(key);
    if (answer === undefined) {
      draft.missingFacts.push({ key, contract: draft.contract, operation, args: prepared.args });
      return;
    }
  }
  const record = answer;
  if (record && hasUsableId(record) && (!scope || scope.evaluate(draft.context(() => record)) === true)) {
    input.unusable.delete(name);
    input.data[name] = record;
    return;
  }
  const [only, ...others] = new Set(
    reads.filter(
      (operand) =>
        input.entity.fields.get(operand)?.sensitive === undefined && input.entity.fields.has(operand),
    ),
  );
  input.findings.deny('param_binding', {
    rule: 'fact',
    field: name,
    value: only === undefined || others.length > 0 ? undefined : input.get(only),
    message: `${name} was not found among those that this token may use, or could not be fetched.`,
  });
}

/** Totals are keyed by it. */
function hasUsableId(answer: Values): boolean {
  const id = own(answer, 'id');
  return typeof id !== 'string' || isRecordId(id);
}
