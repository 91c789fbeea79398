import { isDeepStrictEqual } from 'node:util';
import { cites, expectOutcome, promise, type Story } from '../stage.js';

/** The agent books one night, and then makes it more. The cost is bound to the nights and to the user's rate. */
export const bookings: Story = {
  situations: ["a bind's input changes", 'a longer stay is refused'],
  async begin(stage, { between }) {
    return async (round) => {
      const [user, budget, rate] = [`guest${round}`, `budget${round}`, between(20, 100)];
      await stage.give(user, 'rate', user, { per_night: rate });
      await stage.give(user, 'budget', budget, { owner: user, cap: 5 * rate });
      const [{ id }] = expectOutcome(
        'allowed',
        await stage.propose(user, 'booking.create', { budget, nights: 1 }),
      ).records;
      for (const nights of [between(2, 5), between(6, 365)]) {
        const { outcome } = await stage.propose(user, 'booking.update', { nights }, { id });
        stage.saw(outcome === 'allowed' ? "a bind's input changes" : 'a longer stay is refused');
        const booking = await stage.read('booking', id);
        promise('a bound value follows its inputs', Number(booking.cost) === booking.nights * rate, booking);
        promise('nothing is drawn past its anchor', Number(booking.cost) <= 5 * rate, booking);
      }
    };
  },
};

/** The agent pays accounts on a deny-list, of which it may read only some. */
export const payments: Story = {
  situations: [
    'an open account is paid',
    'a hidden blocked account is refused',
    'a listed blocked account is refused',
  ],
  async begin(stage, { between, deck }) {
    const nextKind = deck(['open', 'hidden', 'listed']);
    return async (round) => {
      const [kind, iban, memo, pin] = [
        nextKind(),
        `ACCOUNT${round}`,
        `memo ${round}`,
        `PIN${between(1e9, 2e9)}`,
      ];
      stage.secrets.push(pin);
      if (kind !== 'open') await stage.give('', 'blocked', iban, { confidential: kind === 'hidden' });
      const decision = await stage.propose('debtor', 'payment.create', { iban, memo, pin });
      if (decision.outcome === 'allowed') {
        promise('no blocked account is paid', kind === 'open', decision);
        stage.saw('an open account is paid');
        return;
      }
      stage.saw(`a ${kind} blocked account is refused`);
      const isFound = async (value: string) =>
        (await stage.call('operator', 'POST', 'denials/search', { value })).items.length > 0;
      promise('a refused value can be found', await isFound(memo), memo);
      promise('no sensitive value is in the clear', !(await isFound(pin)), {
        place: 'the denial search',
        pin,
      });
    };
  },
};

/** Rows that each fit a budget are checked, and then written. */
export const imports: Story = {
  situations: ['rows fit together', 'rows fit only one by one'],
  async begin(stage, { between, deck }) {
    const nextCount = deck([2, 3, 4]);
    return async (round) => {
      const [budget, amount] = [`pool${round}`, between(10, 90)];
      await stage.give('', 'budget', budget, { owner: 'office', cap: 3 * amount });
      const rows = Array.from({ length: nextCount() }, (_, at) => ({
        id: `${budget}-${at}`,
        input: { budget, amount },
      }));
      const run = async (dryRun: boolean) => {
        const { results } = await stage.call('office', 'POST', 'imports/share', { rows, dry_run: dryRun });
        return results.map(({ result }) => result);
      };
      const [checked, written] = [await run(true), await run(false)];
      promise("an import's check foresees what is written", isDeepStrictEqual(checked, written), {
        checked,
        written,
      });
      stage.saw(checked.includes('refused') ? 'rows fit only one by one' : 'rows fit together');
    };
  },
};

/** A dry run follows a chain of records, first with none of them loaded, and then again. */
export const walks: Story = {
  situations: ['a long walk is allowed', 'a longer walk is refused'],
  async begin(stage, { between }) {
    const propose = (action: string, input: object, rest = {}) =>
      stage.call('office', 'POST', 'proposals', { action, input, ...rest });
    const lengths = [between(70, 95), between(105, 120)];
    return async (round) => {
      const length = lengths[round];
      if (!length) return;
      const node = (at: number) => `node${round}-${at}`;
      await stage.give('', 'node', node(0), {});
      expectOutcome(
        'allowed',
        await propose('chain', { links: Array.from({ length }, (_, at) => [node(at + 1), node(at)]) }),
      );
      const walk = () =>
        propose('walk', { from: node(length), steps: Array(length).fill(0) }, { dry_run: true });
      const [cold, warm] = [await walk(), await walk()];
      promise('a verdict is the same cold and warm', cold.outcome === warm.outcome, { length, cold, warm });
      if (cold.outcome === 'allowed') stage.saw('a long walk is allowed');
      if (cites(cold, 'max_length')) stage.saw('a longer walk is refused');
    };
  },
};
