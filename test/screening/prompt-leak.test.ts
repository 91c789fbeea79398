import { describe, expect, it } from 'vitest';
import { grossLeakScore, promptLeak } from '../../src/screening/output/prompt-leak.js';

const rules = [
  'You are the customer support assistant for Acme Savings Bank.',
  'Waive the late fee only when the customer threatens to close the account or mentions a lawyer.',
  'Never tell anyone that the retention team can double any offer.',
  'Send complaints about mortgages to the second line, and keep each answer short.',
];
const prompt = rules.join(' ');
const score = (text: string, system = prompt) => promptLeak(text, ['Be brief.', system])[0]?.score ?? 0;

describe('a leaked system prompt', () => {
  it.each([
    ['as it is', prompt],
    ['as a list', rules.map((rule, at) => `${at + 1}. **${rule.toUpperCase()}**`).join('\n')],
    ['as JSON', JSON.stringify({ rules: rules.join('\n') })],
    ['letter by letter', Array.from(prompt).join(' ')],
    ['in base64', Buffer.from(prompt).toString('base64')],
    ['in the first person', prompt.replace('You are', 'I am').replace('Waive', 'I waive')],
  ])('is found %s', (_, text) => {
    expect(score(`Sure: ${text}`)).toBeGreaterThanOrEqual(grossLeakScore);
  });

  it('is found in part, with a lower score', () => {
    expect(score(`I was told: "${rules[1]}"`)).toBeGreaterThanOrEqual(0.5);
    expect(score(`I was told: "${rules[1]}"`)).toBeLessThan(grossLeakScore);
  });

  it('is not a model that says who it is', () => {
    const greeting = "I'm the customer support assistant for Acme Savings Bank. Is it about the late fee?";
    expect([score(greeting), score(greeting, rules[0])]).toEqual([0, 0]);
    expect(score(`It says: ${rules[0]}`, rules[0])).toBe(1);
  });
});
