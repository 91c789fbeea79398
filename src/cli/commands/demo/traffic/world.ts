import { backOffice } from '../cast.js';
import { propose, type Proposed } from '../scene.js';
import { type Caller, type DemoService, expectStatus } from '../demo-service.js';

const agents = ['assistant', 'billing-bot', 'assistant', 'inbox-agent', 'travel-agent'];
const names = ['alice', 'bob', 'carol', 'dave', 'erin', 'frank', 'grace', 'heidi', 'ivan', 'judy'] as const;

export type Name = (typeof names)[number];

export interface Customer {
  readonly user: string;
  readonly agent: Caller;
  /** The ids of a quote with room to spare, and of one with a cap of 200. */
  readonly quote: string;
  readonly smallQuote: string;
}

/** The customers of the demo's days, and the service that their agents talk to. */
export class World {
  readonly dice = new Dice();
  readonly customers = Object.fromEntries(
    names.map((name, index) => {
      const user = `${name}@example.com`;
      const agent: Caller = { subject: user, roles: ['agent'], agent: agents[index % agents.length] };
      return [name, { user, agent, quote: `${name}-main`, smallQuote: `${name}-small` }];
    }),
  ) as Record<Name, Customer>;

  constructor(readonly service: DemoService) {}

  async openQuotes(): Promise<void> {
    const open = async (id: string, customer: string, cap: number): Promise<unknown> =>
      expectStatus(
        200,
        await propose(this.service, backOffice, { action: 'quote.create', id, input: { customer, cap } }),
      );
    await Promise.all(
      Object.values(this.customers).flatMap(({ user, quote, smallQuote }) => [
        open(quote, user, 50_000),
        open(smallQuote, user, 200),
      ]),
    );
  }

  /** The first few are the busiest. */
  anyone(): Customer {
    const last = names.length - 1;
    return this.customers[
      names[Math.min(this.dice.between(0, last), this.dice.between(0, last))] ?? names[0]
    ];
  }

  pay({ agent, quote }: Customer, input: object, rest?: object): Promise<Proposed> {
    return propose(this.service, agent, { action: 'payment.create', input: { quote, ...input }, ...rest });
  }

  amend({ agent }: Customer, paid: Proposed, input: object): Promise<Proposed> {
    return propose(this.service, agent, {
      action: 'payment.update',
      id: paid.answer.records?.[0]?.id,
      input,
    });
  }
}

/** Seeded, so that every run of the demo meets the same kinds of traffic. */
export class Dice {
  #state = 20_240_229;

  /** A whole number from `least` to `most`. */
  between(least: number, most: number): number {
    this.#state = (this.#state * 48_271) % 2_147_483_647;
    return least + (this.#state % (most - least + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  /** An amount of money, as text. */
  amount(least: number, most: number): string {
    return `${String(this.between(least, most - 1))}.${this.pick(['00', '00', '50', '95', '20'])}`;
  }
}
