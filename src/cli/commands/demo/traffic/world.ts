import { CountersignError } from '../../../../core/error.js';
import { backOffice } from '../cast.js';
import { propose, type Proposed } from '../proposal.js';
import type { Exchange, Player, Stage } from '../stage.js';
import { Dice } from './dice.js';

const agents = ['assistant', 'billing-bot', 'assistant', 'inbox-agent', 'travel-agent'];
const names = ['alice', 'bob', 'carol', 'dave', 'erin', 'frank', 'grace', 'heidi', 'ivan', 'judy'] as const;

export type Name = (typeof names)[number];

export interface Customer {
  readonly user: string;
  readonly agent: Player;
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
      const agent: Player = { subject: user, roles: ['agent'], agent: agents[index % agents.length] };
      return [name, { user, agent, quote: `${name}-main`, smallQuote: `${name}-small` }];
    }),
  ) as Record<Name, Customer>;

  constructor(readonly stage: Stage) {}

  async openQuotes(): Promise<void> {
    const open = async (id: string, customer: string, cap: number): Promise<unknown> =>
      expectStatus(
        200,
        await propose(this.stage, backOffice, { action: 'quote.create', id, input: { customer, cap } }),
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
    return propose(this.stage, agent, { action: 'payment.create', input: { quote, ...input }, ...rest });
  }

  amend({ agent }: Customer, paid: Proposed, input: object): Promise<Proposed> {
    return propose(this.stage, agent, { action: 'payment.update', id: paid.answer.records?.[0]?.id, input });
  }
}

/** For the steps that later ones build on. */
export function expectStatus<Sent extends Exchange>(status: number, exchange: Sent): Sent {
  if (exchange.status === status) return exchange;
  throw new CountersignError(
    'demo_failed',
    `${exchange.route} answered ${String(exchange.status)}, not ${String(status)}: ${JSON.stringify(exchange.answer)}`,
  );
}
