import { loadContract } from '../../dist/cli/contract-folder.js';
import { actorOf } from '../../dist/core/decision/actor.js';
import { decide } from '../../dist/core/decision/decide.js';
import { keysMissing } from '../../dist/core/decision/missing.js';
import { readProposal } from '../../dist/core/decision/read-proposal.js';
import { nothingStored, recordKey, State } from '../../dist/core/decision/state/state.js';
import { totalKey } from '../../dist/core/decision/stages/totals.js';
import { instantAt } from '../../dist/core/values/instant.js';
import { parseJson } from '../../dist/core/values/parse.js';
import { localProfiler } from '../profile.js';

/** `decide()` with all that it needs already loaded, as the writer calls it. */
export async function countersignDecider(contractFolder) {
  const contract = await loadContract(contractFolder);
  const [draw] = contract.entities.get('payment').draws;
  const context = { now: instantAt(Date.now()), newId: () => '00000000-0000-7000-8000-000000000001' };

  function prepare({ sub, roles }, body, quote) {
    const identity = {
      subject: sub,
      userName: sub,
      agent: 'assistant',
      delegated: true,
      humanClient: false,
      local: false,
      roles,
      claims: {},
    };
    const actor = actorOf(contract, identity);
    const proposal = readProposal(parseJson(JSON.stringify(body)));
    const state = new State();
    if (quote) {
      const { id, customer, cap, drawn } = quote;
      state.set('records', recordKey('quote', id), {
        entity: 'quote',
        id,
        version: 1,
        data: { customer, cap: cap.toFixed(2) },
      });
      state.set('totals', totalKey(contract, draw, id), drawn);
    }
    const ask = () => decide(contract, actor, proposal, state, context);
    for (let keys = keysMissing(ask()); keys.length > 0; keys = keysMissing(ask())) {
      for (const { table, key } of keys) state.set(table, key, nothingStored[table]);
    }
    return () => ask().outcome === 'allowed';
  }
  return { name: 'decide()', prepare, profiler: localProfiler() };
}
