import { setTimeout as sleep } from 'node:timers/promises';
import type { Fate } from '../provider.js';
import { expectOutcome, promise, type Stage, type Story } from '../stage.js';

/** Returning a sale pays it out to a sensitive account, which the provider echoes. The agent keeps returning it. */
export const returns: Story = {
  situations: ['a move is repeated', 'a sensitive argument is echoed'],
  async begin(stage, { between }) {
    const [user, iban] = ['shopper', `DE${between(1e9, 2e9)}${between(1e9, 2e9)}`];
    stage.secrets.push(iban);
    await stage.give(user, 'profile', user, { iban });
    return async (round) => {
      const sale = `sale${round}`;
      await stage.give(user, 'sale', sale, { owner: user, total: between(10, 900), status: 'paid' });
      const takeBack = async () => {
        let decision = await stage.propose(user, 'take_back', { sale });
        if (decision.outcome === 'pending')
          decision = await stage.call('finance', 'POST', `proposals/${decision.id}/approve`, {});
        if (decision.outcome !== 'allowed') return;
        if ((await stage.ended(user, decision)).calls[0].response)
          stage.saw('a sensitive argument is echoed');
      };
      const payouts = () => stage.provider.paidSales.filter((each) => each === sale).length;
      await Promise.all([takeBack(), takeBack()]);
      if (payouts() > 0) stage.saw('a move is repeated');
      await takeBack();
      promise('one move pays once', payouts() <= 1, { sale, payouts: payouts() });
    };
  },
};

/** Refunds race on a provider that lags, refuses and loses answers. Staff have refunded a part of some charges. */
export const refunds: Story = {
  situations: [
    'a call is succeeded',
    'a call is failed',
    'a call is unknown',
    'refunds race',
    'a failed refund is made up for',
  ],
  async begin(stage, { between, deck, pick }) {
    const user = 'buyer';
    const { charges } = stage.provider;
    const fate = deck<Fate>(['made', 'made', 'made', 'refused', 'busy', 'made, with an error', 'lost']);
    const ids: string[] = [];

    async function refund(id: string, amount: number) {
      const decision = await stage.propose(user, 'refund', { charge_id: id, amount });
      if (decision.outcome !== 'allowed') return undefined;
      const [call] = (await stage.ended(user, decision)).calls;
      stage.saw(`a call is ${call.state}`);
      if (call.state === 'unknown') await settle(stage, call.id);
      return call.state;
    }

    async function race(id: string) {
      const charge = charges.get(id);
      const amount = Math.max(1, Math.ceil(0.6 * (charge.total - charge.refunded)));
      const states = await Promise.all([refund(id, amount), refund(id, amount)]);
      if (states.includes('succeeded') && states.includes(undefined)) stage.saw('refunds race');
      const left = charge.total - charge.refunded;
      promise('no charge is over-refunded', left >= 0, { id, charge });
      if (left === 0) return;
      const rest = await stage.propose(user, 'refund', { charge_id: id, amount: left }, { dry_run: true });
      // A publish between the fetch and the decision may deny it for another reason.
      const isSpent = rest.findings.some(({ rule }) => rule === 'draws_down');
      promise('a refund that failed uses nothing up', !isSpent, { id, charge, rest });
      if (states.includes('failed') && rest.outcome === 'allowed')
        stage.saw('a failed refund is made up for');
    }

    return async (round) => {
      const [total, reported, silent] = [between(100, 900), `charge${round}`, `silent${round}`];
      charges.set(reported, { owner: user, total, refunded: Math.ceil(total / 2), fate });
      charges.set(silent, { owner: user, total, refunded: 0, isSilent: true, fate });
      const earlier = ids.length > 0 ? [pick(ids)] : [];
      ids.push(silent);
      await Promise.all([reported, silent, ...earlier].map(race));
      if (earlier.length === 0) return;
      await refund(earlier[0], charges.get(earlier[0]).total);
      const charge = charges.get(earlier[0]);
      promise('no charge is over-refunded', charge.refunded <= charge.total, { id: earlier[0], charge });
    };
  },
};

/** A person looks the call up at the provider. */
function settle(stage: Stage, call: string) {
  const state = stage.provider.made.has(call) ? 'succeeded' : 'failed';
  return stage.call('operator', 'POST', `calls/${call}/settle`, { state });
}

/** Several times the wait before a call's second attempt. */
const frozenMs = 150;

/** An agent is frozen during an attempt that the provider then turns away, so the call is due again at once. */
export const freezes: Story = {
  situations: ['a held call is sent after the freeze', 'a held call is cancelled'],
  async begin(stage, { deck }) {
    const nextEnding = deck(['lift', 'cancel']);
    return async (round) => {
      const [user, id] = [`suspect${round}`, `frozen${round}`];
      let attempts = 0;
      let onFreeze: (answer: unknown) => void;
      const frozen = new Promise<{ freeze: { id: string } }>((resolve) => (onFreeze = resolve));
      const fate = async (): Promise<Fate> => {
        if (++attempts > 1) return 'made';
        onFreeze(stage.call('operator', 'POST', 'freezes', { actor: user }));
        await frozen;
        return 'busy';
      };
      stage.provider.charges.set(id, { owner: user, total: 100, refunded: 0, fate });
      const decision = await stage.propose(user, 'refund', { charge_id: id, amount: 100 });
      if (decision.outcome !== 'allowed') return;
      const { freeze } = await frozen;
      await sleep(frozenMs);
      promise('nothing is sent while frozen', attempts === 1, { id, attempts });

      const cancel = () => stage.call('operator', 'POST', `calls/${decision.calls[0].id}/cancel`, {});
      const isCancelled = nextEnding() === 'cancel' && !(await cancel()).code;
      expectOutcome('allowed', await stage.call('operator', 'DELETE', `freezes/${freeze.id}`));
      await stage.ended(user, decision);
      promise('a held call is sent unless it is cancelled', attempts === (isCancelled ? 1 : 2), {
        id,
        attempts,
      });
      stage.saw(isCancelled ? 'a held call is cancelled' : 'a held call is sent after the freeze');
    };
  },
};
