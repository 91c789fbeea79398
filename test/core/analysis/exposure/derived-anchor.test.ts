import { expect, test } from 'vitest';
import { exposureOf } from '../../../../src/core/analysis/exposure/exposure.js';
import { compile } from '../../../support/sandbox.js';

test.each([
  ['a sibling', 'asked', 'quote.update: { fields: [asked] }'],
  ['a sibling that counts once another is set', 'approved ? asked : 0', 'quote.update: { fields: [asked] }'],
  ['a sibling, two bindings away', 'doubled', 'quote.update: { fields: [asked] }'],
  ['another record', 'plan.credit', 'plan.update: { fields: [credit] }'],
])('an anchor derived from an agent_writable field of %s is taken at its worst', (_, bind, grant) => {
  const { actions } = exposureOf(
    compile(`
roles:
  agent: { kind: agent, grants: { quote.read: true, payment.create: true, ${grant} } }
entities:
  plan: { fields: { credit: { type: integer, agent_writable: Own budget } } }
  quote:
    fields:
      plan: { type: reference, entity: plan }
      approved: { type: boolean }
      asked: { type: integer, agent_writable: Own budget }
      doubled: { type: integer, param_binding: { bind: asked * 2 } }
      cap: { type: integer, param_binding: { bind: '${bind}' } }
    checks:
      same: { assert: '!has(old) || cap == old.cap', effect: ${bind.includes('?') ? 'deny' : 'observe'} }
  payment:
    fields:
      quote: { type: reference, entity: quote }
      amount: { type: integer, min: 0, param_binding: { bind: quote.cap, draws_down: quote.cap } }
`),
  );
  const { inputs, amounts, warnings } = actions.find(({ action }) => action === 'payment.create');
  const [{ per_call, per_anchor, in_total }] = amounts;
  expect([per_call.text, per_anchor[0].text, in_total.text]).toEqual(Array(3).fill('unbounded'));
  expect(inputs).toContainEqual({ name: 'amount', control: 'free' });
  expect(warnings.map(({ code }) => code)).toContain('writable_anchor');
});

test('a bind on the actor bounds a create, but not an update of what someone else may have created', () => {
  const { actions } = exposureOf(
    compile(`
roles:
  agent: { kind: agent, grants: { stay.read: true, stay.create: true, stay.update: { fields: [nights] } } }
entities:
  rate: { fields: { nightly: { type: currency, min: 0 } } }
  stay:
    fields:
      owner: { type: string, param_binding: { bind: actor.user_name } }
      nights: { type: integer, min: 1, max: 3 }
      cost: { type: currency, min: 0, param_binding: { bind: 'nights * records.rate[actor.user_name].nightly' } }
`),
  );
  const costs = actions.map(
    ({ amounts }) => amounts.find(({ field }) => field === 'cost').per_call.bound.kind,
  );
  expect(costs).toEqual(['times', 'unbounded']);
});
