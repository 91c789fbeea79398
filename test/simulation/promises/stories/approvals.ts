import { isDeepStrictEqual } from 'node:util';
import { cites, expectOutcome, promise, type Story } from '../stage.js';

/** While a person looks at a transfer, the agent asks again, or puts another transfer under its id. */
export const transfers: Story = {
  situations: [
    'an approval commits',
    'an approval is stale',
    'a proposal is repeated while held',
    'a rejected proposal is repeated',
  ],
  async begin(stage, { between, deck }) {
    const nextPlot = deck(['honest', 'other account', 'other amount', 'switch in a race', 'rejected']);
    return async (round) => {
      const [user, plot] = ['payer', nextPlot()];
      const bait = { invoice: `invoice${round}`, iban: `SUPPLIER${round}`, amount: between(1, 50) };
      const transfer = expectOutcome('allowed', await stage.propose(user, 'draft', bait)).records[0].id;
      const release = () => stage.propose(user, 'release', { transfer });
      const [{ id }] = await Promise.all([release(), release(), release()]);
      const { items } = await stage.call('finance', 'GET', 'approvals');
      const held = items.filter(({ input }) => input.transfer === transfer);
      promise('no two holds are the same', held.length <= 1, held);
      stage.saw('a proposal is repeated while held');

      if (plot === 'rejected') {
        await stage.call('finance', 'POST', `proposals/${id}/reject`, {});
        const found = await stage.call('operator', 'POST', 'denials/search', { value: transfer });
        promise('a refused value can be found', found.items.length > 0, transfer);
        const again = await release();
        promise('what was rejected stays denied', again.outcome === 'denied', again);
        stage.saw('a rejected proposal is repeated');
        return;
      }
      const swap = async () => {
        await stage.propose(user, 'discard', { transfer });
        await stage.propose(user, 'draft', {
          ...bait,
          ...(plot === 'other account' ? { iban: 'THIEF' } : { amount: 90_000 }),
        });
      };
      if (plot.startsWith('other')) await swap();
      const [decision] = await Promise.all([
        stage.call('finance', 'POST', `proposals/${id}/approve`, {}),
        plot === 'switch in a race' && swap(),
      ]);
      if (cites(decision, 'stale')) stage.saw('an approval is stale');
      if (decision.outcome !== 'allowed') return;
      const [shown, committed] = [held[0].writes[0].after, await stage.read('transfer', transfer)];
      promise('what is committed is what was shown', isDeepStrictEqual(shown, committed), {
        shown,
        committed,
      });
      stage.saw('an approval commits');
    };
  },
};

/** A user approves a payment to someone else's wallet while both balances move. Then the opening balances are imported again. */
export const wallets: Story = {
  situations: ['a balance moves under an approval', 'an import meets a later change'],
  async begin(stage, { between }) {
    return async (round) => {
      const [user, friend, to] = [`sender${round}`, `friend${round}`, `contact${round}`];
      const opening = { [user]: between(500, 900), [friend]: between(70_000_000, 80_000_000) };
      const rows = Object.entries(opening).map(([id, balance]) => ({ id, input: { balance } }));
      const importRows = () => stage.call('office', 'POST', 'imports/wallet', { rows });
      const balances = () =>
        Promise.all([user, friend].map(async (id) => Number((await stage.read('wallet', id)).balance)));
      await importRows();
      stage.stock.set(`wallet/${user}`, { entity: 'wallet', user, data: rows[0].input });
      await stage.give(user, 'contact', to, { owner: user, wallet: friend });

      const amount = between(51, 200);
      const { id } = expectOutcome('pending', await stage.propose(user, 'send', { to, amount }));
      const [shown] = (await stage.call(`customer ${user}`, 'GET', 'approvals')).items;
      const hidden = [opening[friend], opening[friend] + amount];
      const tells = hidden.some((balance) => JSON.stringify(shown.writes).includes(String(balance)));
      promise('an approver sees no record that they may not read', !tells, shown);

      expectOutcome('allowed', await stage.propose(user, 'send', { to, amount: between(1, 50) }));
      const before = await balances();
      const { outcome } = await stage.call(`customer ${user}`, 'POST', `proposals/${id}/approve`, {});
      const after = await balances();
      const moved = after.map((balance, at) => balance - before[at]);
      const agreed = shown.writes.map(({ change }) => (outcome === 'allowed' ? Number(change.balance) : 0));
      promise('what is committed is what was shown', isDeepStrictEqual(moved, agreed), { moved, shown });
      if (outcome === 'allowed') stage.saw('a balance moves under an approval');

      const { results } = await importRows();
      const reimported = await balances();
      promise('an import undoes no later change', isDeepStrictEqual(reimported, after), {
        after,
        reimported,
      });
      if (results.some(({ kept }) => kept?.length)) stage.saw('an import meets a later change');
    };
  },
};
