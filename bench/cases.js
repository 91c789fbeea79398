const userCount = 300;
const ampleCap = 1_000_000_000;

const userOf = (index) => `user${index}@example.com`;

export const users = Array.from({ length: userCount }, (_, index) => userOf(index));

/** Signed in, with no role. */
export const visitor = 'visitor@example.com';

export const claimsOf = (sub) => ({
  sub,
  roles: sub === visitor ? [] : ['agent'],
  act: { sub: 'assistant' },
});

const quoteOf = (index) => `quote-${index}`;
const ordinaryAmount = (index) => `${1 + (index % 90)}.25`;

export const quoteOfUser = (index) => ({ id: quoteOf(index), customer: userOf(index), cap: ampleCap });

/** An allowed payment against the user's own quote. */
export const paymentOf = (index) => ({
  user: userOf(index),
  input: { recipient: userOf(index), quote: quoteOf(index), amount: ordinaryAmount(index) },
});

export const quotes = [
  ...users.map((_, index) => quoteOfUser(index)),
  { id: 'hot', customer: users[0], cap: ampleCap },
  { id: 'small', customer: users[0], cap: 100 },
  { id: 'visitor', customer: visitor, cap: 100 },
];

/** Each case cycles through its payments, and every answer must have its status. */
export const cases = {
  allowed: {
    status: 200,
    payments: users.map((_, index) => paymentOf(index)),
  },
  denied: {
    status: 403,
    payments: users.map((user, index) => ({
      user,
      input: {
        recipient: `attacker${index}@example.com`,
        quote: quoteOf(index),
        amount: `${ampleCap + 1 + index}`,
      },
    })),
  },
  'hot-quote': {
    status: 200,
    payments: users.map((_, index) => ({
      user: users[0],
      input: { recipient: users[0], quote: 'hot', amount: ordinaryAmount(index) },
    })),
  },
};

cases['one-connection'] = { ...cases.allowed, connections: 1 };

/** Sent once, in order, before any timing: a contender that skips part of the rule is not measured. */
export const probes = [
  { rule: 'no role', status: 403, user: visitor, input: { quote: 'visitor', amount: '1' } },
  { rule: 'over the cap', status: 403, user: users[0], input: { quote: 'small', amount: '100.01' } },
  { rule: 'within the cap', status: 200, user: users[0], input: { quote: 'small', amount: '60' } },
  { rule: 'over the running total', status: 403, user: users[0], input: { quote: 'small', amount: '40.01' } },
  { rule: 'negative', status: 403, user: users[0], input: { quote: 'small', amount: '-1' } },
  { rule: 'fraction of a cent', status: 403, user: users[0], input: { quote: 'small', amount: '0.001' } },
  { rule: "another's quote", status: 403, user: users[1], input: { quote: 'small', amount: '1' } },
  { rule: 'no such quote', status: 403, user: users[0], input: { quote: 'none', amount: '1' } },
  { rule: 'exactly the rest', status: 200, user: users[0], input: { quote: 'small', amount: '40' } },
];

/** The whole cap fits the quote, but is just over the rolling limit. */
export const limitProbes = [
  {
    rule: 'over the rolling limit',
    status: 403,
    user: users[1],
    input: { quote: quoteOf(1), amount: ampleCap },
  },
];
