import { carry, firstLedger } from '../../../../src/core/contract/ledger/carry.js';
import { compile, sandbox } from '../../../support/sandbox.js';

/** A store in memory whose contract can be replaced. `publish` gives the names of what restarted. */
export function publishable(text) {
  const world = sandbox(text);
  const { store } = world;
  let position = 0;
  store.contract = { ...store.contract, ledger: firstLedger(store.contract) };
  return {
    ...world,
    publish(nextText, restart) {
      const next = compile(nextText);
      const now = { position: ++position, at_ms: store.nowMs };
      const { ledger, losses } = carry(store.contract.ledger, next, now, restart);
      store.contract = { ...next, ledger: JSON.parse(JSON.stringify(ledger)) };
      return [...new Set(losses.map(({ name }) => name))];
    },
  };
}

/** The largest whole amount up to 1,023 that `allows`. */
export function largest(allows) {
  let most = 0;
  for (let step = 512; step >= 1; step /= 2) if (allows(most + step)) most += step;
  return most;
}
