import { compileContract } from '../../../../src/core/compile.js';
import { actorOf } from '../../../../src/core/decision/actor.js';
import { parseJson } from '../../../../src/core/values/parse.js';

const optional = true;

/** Compiles a contract with one role for each of these `item.read` conditions. */
export function compileConditions(conditions: readonly string[]) {
  const contract = {
    actor: {
      claims: {
        team: { type: 'string', optional },
        level: { type: 'integer', optional },
        teams: { type: 'string', many: true, optional },
      },
    },
    roles: Object.fromEntries(
      conditions.map((when, at) => [`role${at}`, { kind: 'service', grants: { 'item.read': when } }]),
    ),
    entities: {
      folder: { fields: { owner: { type: 'string' } } },
      item: {
        fields: {
          owner: { type: 'string', max_length: 400 },
          note: { type: 'string', optional },
          folder: { type: 'reference', entity: 'folder' },
          amount: { type: 'currency', precision: 2 },
          rank: { type: 'integer', optional },
          open: { type: 'boolean' },
          state: { type: 'enum', values: ['draft', 'sent'] },
          due: { type: 'date' },
          seen: { type: 'datetime' },
        },
      },
    },
  };
  return compileContract([{ path: 'contract.yaml', text: JSON.stringify(contract, null, 2) }]);
}

/** An actor who holds every one of those roles. */
export function readerOf(conditions: readonly string[], userName = 'alice', claims: object = {}) {
  const compiled = compileConditions(conditions);
  if (!('contract' in compiled)) throw new Error(JSON.stringify(compiled.diagnostics));
  const { contract } = compiled;
  const actor = actorOf(contract, {
    subject: userName,
    userName,
    agent: null,
    delegated: false,
    humanClient: false,
    local: false,
    roles: [...contract.roles.keys()],
    claims: parseJson(JSON.stringify(claims)),
  });
  return { actor, entity: contract.entities.get('item') };
}
