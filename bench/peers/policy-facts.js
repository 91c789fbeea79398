import { Decimal } from 'decimal.js';

export const isAmount = (text) => /^\d{1,15}(\.\d{1,2})?$/.test(text);

const cents = (amount) => new Decimal(amount).times(100).toNumber();

/**
 * What an application tells a policy engine: money in whole cents, which all three compare exactly.
 * `undefined` if there is nothing to ask, because the quote is missing or the amount is malformed.
 */
export function policyFacts({ sub, roles }, { action, input }, quote) {
  if (!quote || !isAmount(input.amount)) return undefined;
  const { customer, cap, drawn } = quote;
  return {
    user: sub,
    roles,
    action,
    payment: { customer, amount: cents(input.amount), cap: cents(cap), drawn: cents(drawn) },
  };
}
