import { compileContract } from '../../src/core/compile.js';
import { MemoryStore } from '../../src/core/testing/memory-store.js';
import { presentRecord } from '../../src/core/decision/present.js';
import { readProposal } from '../../src/core/decision/read-proposal.js';
import { parseJson } from '../../src/core/values/parse.js';
import { stringifyJson } from '../../src/core/values/stringify.js';

export function compile(text) {
  const compiled = compileContract([{ path: 'contract.yaml', text }]);
  if (!compiled.contract) throw new Error(JSON.stringify(compiled.diagnostics, null, 2));
  return compiled.contract;
}

function summarised(decision) {
  if (!decision) return undefined;
  const found = decision.findings.map(({ stage, rule, field }) =>
    [stage, rule, field].filter(Boolean).join(' '),
  );
  return { ...decision, found, decision: decision.id, id: decision.writes[0]?.id };
}

/** The pipeline over a store in memory. In a result, `id` is the first record's and `decision` its own. */
export function sandbox(text) {
  const store = new MemoryStore(compile(text), Date.UTC(2026, 0, 1));
  const run = (request) => summarised(store.run(request));
  const identityOf = (user, roles, humanClient) => {
    return {
      subject: user,
      userName: user,
      agent: 'app',
      delegated: false,
      humanClient,
      local: false,
      roles,
      claims: {},
    };
  };

  return {
    store,
    as(user, ...roles) {
      const identity = identityOf(user, roles, false);
      const raw = (body) => run({ kind: 'propose', identity, proposal: readProposal(parseJson(body)) });
      return Object.assign((action, input, rest) => raw(stringifyJson({ action, input, ...rest })), {
        raw,
        identity,
      });
    },
    person(user, ...roles) {
      const identity = identityOf(user, roles, true);
      return {
        approve: ({ decision }) => run({ kind: 'review', identity, id: decision, verdict: 'approve' }),
        reject: ({ decision }) => run({ kind: 'review', identity, id: decision, verdict: 'reject' }),
        freeze: (target, lift = false) =>
          run({ kind: 'freeze', identity, target: { actor: null, agent: null, ...target }, lift }),
      };
    },
    advance: (ms) => store.advance(ms).map(summarised),
    read(entity, id) {
      const record = store.record(entity, id);
      return record && presentRecord(store.contract, record, 'service').data;
    },
  };
}
