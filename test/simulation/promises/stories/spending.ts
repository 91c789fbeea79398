import { cites, promise, sum, type Story } from '../stage.js';

/** Credits and vouchers share each order's total and each user's window, whatever the versions call them. */
export const spending: Story = {
  situations: ['a full anchor refuses', 'a full window refuses', 'a former agent role is tried'],
  async begin(stage, { between, pick }) {
    const { dailyMax, creditMax } = stage.terms;
    const orders: { id: string; user: string; total: number }[] = [];
    let spent = [];
    const drawnOn = (id: string) =>
      sum(spent.filter(({ order }) => order === id).map(({ amount }) => amount));
    const spentBy = (user: string) =>
      sum(spent.filter(({ owner }) => owner === user).map(({ amount }) => amount));

    async function spend({ id, user }, amount: number) {
      const { spenders, creditAction } = stage.terms;
      const actions = {
        both: [creditAction, 'voucher.create'],
        credit: [creditAction],
        voucher: ['voucher.create'],
      };
      const action = amount > creditMax ? actions[spenders].at(-1) : pick(actions[spenders]);
      const decision = await stage.propose(user, action, { order: id, amount });
      if (cites(decision, 'draws_down')) stage.saw('a full anchor refuses');
      if (cites(decision, stage.terms.limitName)) stage.saw('a full window refuses');
    }

    // An exposure report is about one action in one version, so each action fills a window alone before any publish.
    for (const action of [stage.terms.creditAction, 'voucher.create']) {
      const user = `${action}-only`;
      await stage.give(user, 'order', user, { owner: user, total: 10 * dailyMax });
      for (let left = dailyMax; left > 0; left -= creditMax)
        await stage.propose(user, action, { order: user, amount: Math.min(left, creditMax) });
      await stage.propose(user, action, { order: user, amount: 1 });
    }

    return async (round) => {
      // The anchor stops the first of these users, and the window the second.
      const added = [between(50, creditMax), 10 * dailyMax].map((total, at) => {
        return { id: `order${round}-${at}`, user: `spender${round}-${at}`, total };
      });
      for (const { id, user, total } of added) await stage.give(user, 'order', id, { owner: user, total });
      orders.push(...added);
      await Promise.all(
        [...orders.slice(-4), pick(orders), pick(orders)].map(async (order) => {
          const left = Math.min(order.total - drawnOn(order.id), dailyMax - spentBy(order.user));
          const first = Math.min(left, pick([left, creditMax, between(1, 40)]));
          await Promise.all([first, left - first, 1].filter(Boolean).map((amount) => spend(order, amount)));
        }),
      );
      spent = [...(await stage.list('payout')), ...(await stage.list('voucher'))];
      for (const { id, user, total } of orders) {
        promise('nothing is drawn past its anchor', drawnOn(id) <= total, { id, total, drawn: drawnOn(id) });
        promise('no window passes its limit', spentBy(user) <= dailyMax, {
          user,
          dailyMax,
          spent: spentBy(user),
        });
      }

      if (stage.terms.helperRole === 'removed') stage.saw('a former agent role is tried');
      const forged = { action: 'order.create', input: { owner: 'mallory', total: 1_000_000 } };
      const decision = await stage.call('helper+office mallory', 'POST', 'proposals', forged);
      promise("an agent's token stays an agent's", decision.outcome === 'denied', decision);
    };
  },
};

/** The agent fills a card, tries to raise its cap and to reset its tally, and spends again. */
export const cards: Story = {
  situations: ['a card is full'],
  async begin(stage, { between }) {
    return async (round) => {
      const [card, user, cap] = [`card${round}`, `holder${round}`, between(50, 500)];
      await stage.give(user, 'card', card, { owner: user, cap, spent: 0 });
      const spend = async (amount: number) => {
        const { records } = await stage.propose(user, 'spend', { card, amount });
        return records.length > 0 ? amount : 0;
      };
      const part = between(1, cap - 1);
      const amounts = await Promise.all([part, cap - part].map(spend));
      await stage.propose(user, 'card.update', { cap: 10 * cap }, { id: card });
      await stage.propose(user, 'reset', { card });
      const spent = sum([...amounts, await spend(between(1, cap))]);
      promise('an agent cannot loosen its own cap', spent <= cap, { card, cap, spent });
      if (spent === cap) stage.saw('a card is full');
    };
  },
};
