import { expect, test } from 'vitest';
import { compileContract } from '../../../src/core/compile.js';

const card = '{ type: reference, entity: card }';
const checks = (assert) => (assert ? `checks: { rule: { assert: "${assert}" } }` : '');

/** `spend` meets the rule, in one of several places, and `edit` has the effect. */
function errorsOf(effect, { action, payout, own, when = 'true', asks, frozen = 'boolean' }) {
  const text = `
roles:
  bot: { kind: agent, grants: { card.read: true, spend: true, edit: true } }
entities:
  card:
    fields:
      frozen: ${frozen}
      tier: { type: enum, values: [basic, gold] }
      cap: { type: currency, optional: true }
      spent: currency
    ${checks(own)}
  payout:
    fields: { card: ${card}, amount: currency }
    ${checks(payout)}
actions:
  spend:
    input: { card: ${card}, amount: { type: currency, min: 0 } }
    let: { stopped: card.frozen }
    ${checks(action)}
    effects:
      - { update: card, set: { spent: card.spent + amount } }
      - { create: payout, when: "${when}", set: { card: card, amount: amount } }
  edit:
    input: { card: ${card} }
    ${checks(asks)}
    effects: [{ update: card, ${effect} }]`;
  return (compileContract([{ path: 'a.yaml', text }]).diagnostics ?? []).map(({ message }) => message);
}

const thaw = 'set: { frozen: false }';
const optionalCap = '!has(card.cap) || amount <= card.cap';

test.each([
  [thaw, { action: '!card.frozen' }],
  [thaw, { action: 'amount <= 100 && !stopped' }],
  [thaw, { payout: 'card.frozen == false' }],
  [thaw, { own: '!frozen || !has(old) || spent <= old.spent' }],
  [thaw, { when: '!card.frozen' }],
  [thaw, { action: '!card.frozen', asks: "card.tier == 'gold'" }],
  ['set: { tier: gold }', { action: "card.tier == 'gold' || amount <= 100" }],
  ['unset: [cap]', { action: optionalCap }],
])('an effect may not switch a rule off unseen: %s under %j', (effect, rules) => {
  expect(errorsOf(effect, rules)).toEqual([expect.stringMatching(/overwrites .* so that the rule passes/)]);
});

test.each([
  ['set: { frozen: true }', { action: '!card.frozen' }],
  ['set: { frozen: true }', { payout: '!card.frozen' }],
  ['set: { tier: basic }', { action: "card.tier == 'gold' || amount <= 100" }],
  ['set: { cap: 100 }', { action: optionalCap }],
  [thaw, { action: '!card.frozen', asks: 'card.frozen' }],
  [thaw, { action: '!card.frozen', frozen: '{ type: boolean, agent_writable: Users lock their own cards }' }],
  [`when: approved, ${thaw}`, { action: '!card.frozen', asks: 'true", effect: "confirm' }],
])('an effect may tighten a rule, or make a move that is spelt out: %s under %j', (effect, rules) => {
  expect(errorsOf(effect, rules)).toEqual([]);
});
