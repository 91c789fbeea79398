import { compileContract } from '../../src/contract/compile.js';
import { actorOf } from '../../src/decision/actor.js';
import { decide } from '../../src/decision/decide.js';
import { presentRecord } from '../../src/decision/present.js';
import { readProposal } from '../../src/decision/read-proposal.js';
import { nothingStored, recordKey, State } from '../../src/decision/state.js';
import { instantAt } from '../../src/expression/instant.js';
import { parseJson } from '../../src/json/parse.js';
import { stringifyJson } from '../../src/json/stringify.js';

export function compile(text) {
  const compiled = compileContract([{ path: 'contract.yaml', text }]);
  if (!compiled.contract) throw new Error(JSON.stringify(compiled.diagnostics, null, 2));
  return compiled.contract;
}

/** `decide()` over a state kept in memory. */
export function sandbox(text) {
  const contract = compile(text);
  const state = new State();
  let ids = 0;
  const occasion = { now: instantAt(Date.UTC(2026, 0, 1)), newId: () => `new${++ids}` };

  function propose(identity, body) {
    const proposal = readProposal(parseJson(typeof body === 'string' ? body : stringifyJson(body)));
    for (let rounds = 0; ; rounds++) {
      const decision = decide(contract, actorOf(contract, identity), proposal, state, occasion);
      if (!decision.needs) {
        state.apply(decision);
        const found = decision.findings.map(({ stage, rule, field }) =>
          [stage, rule, field].filter(Boolean).join(' '),
        );
        return { ...decision, found, rounds, id: decision.writes[0]?.id };
      }
      for (const { table, key } of decision.needs) state.set(table, key, nothingStored[table]);
    }
  }

  return {
    as(user, ...roles) {
      const identity = {
        subject: user,
        userName: user,
        agent: 'app',
        delegated: false,
        humanClient: false,
        roles,
        claims: {},
      };
      const act = (action, input, rest) => propose(identity, { action, input, ...rest });
      return Object.assign(act, { raw: (body) => propose(identity, body) });
    },
    read(entity, id) {
      const record = state.get('records', recordKey(entity, id));
      return record ? presentRecord(contract, record).data : undefined;
    },
  };
}
