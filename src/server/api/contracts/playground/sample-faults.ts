import type { Contract, Entity } from '../../../../core/contract/contract.js';
import { actorOf, type Identity } from '../../../../core/decision/actor.js';
import type { StoredRecord } from '../../../../core/decision/decision.js';
import { Draft } from '../../../../core/decision/draft.js';
import { Candidate, sameValue } from '../../../../core/decision/stages/candidate.js';
import { recordKey, State } from '../../../../core/decision/state/state.js';
import type { Expression } from '../../../../core/expression/expression.js';
import { instantAt } from '../../../../core/values/instant.js';
import { sampleNow } from './sample-values.js';

/** The rules by which these records could not have been written, or not without a person. */
export function faultsOf(contract: Contract, identity: Identity, records: readonly StoredRecord[]): string[] {
  const state = new State();
  for (const record of records) state.set('records', recordKey(record.entity, record.id), record);
  const context = { now: instantAt(Date.parse(sampleNow)), newId: () => '' };
  const draft = new Draft(contract, actorOf(contract, identity), state, context);
  return records.flatMap(({ entity: name, id, data }) => {
    const entity = contract.entities.get(name);
    if (!entity) return [];
    const candidate = new Candidate(draft, entity, id, undefined);
    Object.assign(candidate.data, data);
    return brokenRules(candidate, entity).map((rule) => `stored ${name}.${rule}`);
  });
}

function brokenRules(candidate: Candidate, { checks, fields }: Entity): string[] {
  const brokenChecks = checks.filter(
    ({ assert, on }) =>
      on.includes('create') && isAboutRecord(assert) && assert.evaluate(candidate.context()) === false,
  );
  const brokenFields = [...fields.values()].filter(({ name, assert, bind }) => {
    const value = candidate.get(name);
    if (value === undefined) return false;
    const bound = bind && isAboutRecord(bind) ? bind.evaluate(candidate.context()) : undefined;
    if (bound !== undefined && !sameValue(bound, value)) return true;
    return assert && isAboutRecord(assert) && assert.evaluate(candidate.context(value)) === false;
  });
  return [...brokenChecks, ...brokenFields].map(({ name }) => name);
}

/** Who wrote a stored record, when, and over what, is not known. */
function isAboutRecord({ variables }: Expression): boolean {
  return !['actor', 'now', 'old', 'conversation'].some((name) => variables.has(name));
}
