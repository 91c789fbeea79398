import type { Random } from '../random.js';

/** Each way in which a contract varies, with its choices. None gives an agent more than another does. */
const choices = {
  creditAction: ['credit', 'compensate', 'make_good'],
  limitName: ['daily', 'allowance'],
  drawsOn: ['input', 'field'],
  limitSums: ['input', 'field'],
  spenders: ['both', 'credit', 'voucher'],
  limitRoles: ['default', 'spelt out'],
  connector: ['psp', 'acquirer'],
  chargeTotal: ['amount', 'gross'],
  helperRole: ['declared', 'removed'],
  capRule: ['entity', 'action', 'when'],
  returns: ['approved', 'free'],
  denyList: ['!(iban in records.blocked)', 'iban in records.blocked ? false : true'],
} as const;

type Choices = { [Name in keyof typeof choices]: (typeof choices)[Name][number] };

export interface Terms extends Choices {
  /** These two stay the same in all versions, so the bounds that are checked do too. */
  dailyMax: number;
  creditMax: number;
  /** A change that would free an agent. The service may refuse it, or take it and keep its promises all the same. */
  loophole?: 'writable cap' | 'resettable tally' | 'another key';
}

const names = Object.keys(choices) as (keyof Choices)[];

export function randomTerms({ between, pick }: Random): Terms {
  const picked = Object.fromEntries(names.map((name) => [name, pick<string>(choices[name])])) as Choices;
  const bounds = { dailyMax: between(300, 500), creditMax: between(150, 250) };
  return { ...picked, ...bounds, spenders: 'both', helperRole: 'declared' };
}

export const revisions = names.map((name) => `a publish changes ${name}`);

/** Changes a few terms at a time, and each of them before any is changed again. */
export function reviser(random: Random) {
  const nextName = random.deck(names);
  return (terms: Terms) => {
    const changed = [...new Set(random.several(2, 3, nextName))];
    const others = (name: keyof Choices) => choices[name].filter((choice) => choice !== terms[name]);
    const changes = Object.fromEntries(changed.map((name) => [name, random.pick<string>(others(name))]));
    return {
      terms: { ...terms, ...changes },
      situations: changed.map((name) => revisions[names.indexOf(name)]),
    };
  };
}
