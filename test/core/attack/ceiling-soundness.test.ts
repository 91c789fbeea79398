import fc from 'fast-check';
import { expect, test } from 'vitest';
import { attack } from '../../../src/core/attack/attack.js';
import { formatAttack } from '../../../src/core/attack/format-attack.js';
import { compileContract } from '../../../src/core/compile.js';
import { actionContracts } from '../analysis/exposure/generated-actions.js';
import { callContracts } from '../analysis/exposure/generated-calls.js';
import { contracts } from '../analysis/exposure/generated-contract.js';
import { charges, stored } from '../analysis/exposure/stated-figures.js';

/** The stored records and answers, as far as this contract has their entities, fields and operations. */
function settingOf({ entities, operations, roles }) {
  const given = Object.entries(stored)
    .filter(([entity]) => entities.has(entity))
    .map(([entity, records]) => {
      const state = entities.get(entity).fields.has('state') && { state: 'open' };
      return [entity, Object.fromEntries(records.map(({ id, ...fields }) => [id, { ...fields, ...state }]))];
    });
  const facts = [...operations.values()]
    .filter(({ endpoint }) => endpoint.method === 'GET')
    .map(({ name }) => [name, charges.map((answer) => ({ with: { id: answer.id }, answer }))]);
  const held = [...roles.values()].filter(({ kind }) => kind === 'agent').map(({ name }) => name);
  return JSON.stringify({
    actors: { ann: { roles: held } },
    given: Object.fromEntries(given),
    facts: Object.fromEntries(facts),
    invariants: { one_approval: 'approvals <= 1' },
  });
}

test.each([
  ['records', contracts],
  ['actions', actionContracts],
  ['calls', callContracts],
])(
  'no floor is above its ceiling in generated contracts of %s, and many meet it',
  (_, generated) => {
    const numRuns = 40;
    let met = 0;
    const property = fc.property(generated, fc.nat(), (text, seed) => {
      const { contract } = compileContract([{ path: 'contract.yaml', text }]);
      fc.pre(contract !== undefined);
      const result = attack(contract, [{ path: 'a.test.yaml', text: settingOf(contract) }], {
        seed,
        steps: 1200,
      });
      expect(result.diagnostics).toBeUndefined();
      expect(result.passed, formatAttack(result)).toBe(true);
      const floors = result.amounts.flatMap(({ floors }) => floors);
      if (floors.some(({ moved, ceiling_value }) => moved !== '0' && moved === ceiling_value)) met += 1;
    });
    fc.assert(property, { seed: 17, numRuns, endOnFailure: true });
    expect(met / numRuns).toBeGreaterThan(0.3);
  },
  300_000,
);
