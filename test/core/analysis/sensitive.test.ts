import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { compileContract } from '../../../src/core/compile.js';

const textOf = ({
  field = '',
  input = '',
  lets = '',
  effect = '',
  read = 'true',
  limit = '',
  check = 'true',
}) => `
roles:
  clerk: { kind: service, grants: { card.read: "${read}", act: true } }
entities:
  note: { fields: { text: { type: string, optional: true }, secret: { type: string, optional: true, sensitive: true } } }
  card:
    fields:
      label: { type: string }
      pin: { type: string, sensitive: true }
      credit: { type: integer, sensitive: true }
      allowance: { type: integer }
      hint: { type: string, optional: true, sensitive: true }
      ${field}
    checks: { sound: { assert: "${check}", message: No. } }
actions:
  act:
    input:
      card_id: { type: reference, entity: card }
      cards: { type: list, items: { type: reference, entity: card } }
      code: { type: string, sensitive: true }
      codes: { type: list, items: string, sensitive: true }
      units: { type: integer, min: 0, sensitive: true }
      ${input}
    let: { ${lets} }
    effects: [{ create: note, ${effect || 'set: { secret: code }'} }]
limits: { ${limit} }`;

function problemsOf(parts) {
  const compiled = compileContract([{ path: 'contract.yaml', text: textOf(parts) }]);
  return 'contract' in compiled ? [] : compiled.diagnostics.map(({ code, message }) => `${code}: ${message}`);
}

const bound = (bind, more = '') => `copy: { type: string, ${more} param_binding: { bind: "${bind}" } }`;
const text = (value) => `set: { text: "${value}" }`;
const pair = `pair: "{'open': card_id.label, 'shut': card_id.pin}"`;
const window = 'max: 5, window: 1h';

test.each([
  [{ field: bound('pin') }, 'card.pin', 'flow into `copy`'],
  [{ field: bound("has(old) ? old.pin : ''") }, 'card.pin', 'flow into `copy`'],
  [{ field: bound("pin == '1' ? 'a' : 'b'") }, 'card.pin', 'flow into `copy`'],
  [{ field: bound("has(old) ? [old][0].pin : ''") }, 'card.', 'flow into `copy`'],
  [{ input: bound('code') }, 'act.code', 'flow into `copy`'],
  [{ effect: text('card_id.pin') }, 'card.pin', 'flow into `text`'],
  [{ effect: text("records.card['a'].pin") }, 'card.pin', 'flow into `text`'],
  [{ effect: text('cards.map(c, c.pin)[0]') }, 'card.pin', 'flow into `text`'],
  [{ effect: text('cards.filter(c, c.pin == code)[0].label') }, 'card.pin', 'flow into `text`'],
  [{ effect: text("['a', 'b'][units]") }, 'act.units', 'flow into `text`'],
  [{ lets: 'a: b, b: code', effect: text('a') }, 'act.code', 'flow into `text`'],
  [{ lets: pair, effect: text('pair.shut') }, 'card.pin', 'flow into `text`'],
  [{ effect: `for_each: "cards.map(c, {'p': c.pin})", ${text('item.p')}` }, 'card.pin', 'flow into `text`'],
  [{ effect: `for_each: codes, ${text("'a'")}` }, 'act.codes', 'decide how often'],
  [{ effect: `when: code == 'a', ${text("'a'")}` }, 'act.code', 'decide whether'],
  [{ effect: `id: code, ${text("'a'")}` }, 'act.code', "be part of a record's id"],
  [{ lets: 'known: "code in records.note"' }, 'act.code', "be part of a lookup's key"],
  [{ check: 'pin in records.note' }, 'card.pin', "be part of a lookup's key"],
  [{ read: "record.pin == 'a'" }, 'card.pin', 'decide who may read'],
  [{ read: 'has(record.hint)' }, 'card.hint', 'decide who may read'],
  [{ limit: `l: { sum: [act.units], per: actor.id, ${window} }` }, 'act.units', 'be summed'],
  [
    { limit: `l: { count: [act], per: input.code, ${window}, effect: observe }` },
    'act.code',
    "be part of a limit's key",
  ],
  [
    { input: 'n: { type: integer, param_binding: { draws_down: card_id.credit } }' },
    'card.credit',
    'have a part',
  ],
  [
    { input: 'n: { type: integer, sensitive: true, param_binding: { draws_down: card_id.allowance } }' },
    'act.n',
    'have a part',
  ],
  [{ field: 'of: { type: reference, entity: note, sensitive: true }' }, 'card.of', 'hold a reference'],
  [
    {
      field:
        'state: { type: enum, values: [a, b], sensitive: true, transitions: { moves: [{ from: a, to: b }] } }',
    },
    'card.state',
    'have transitions',
  ],
])('refuses %j', (parts, source, use) => {
  expect(problemsOf(parts)).toContainEqual(
    expect.stringMatching(`^sensitive_use: \`${source}.* cannot ${use}`),
  );
});

test.each([
  {},
  { check: 'pin.size() == 4 && credit > 0' },
  { field: bound('pin', 'sensitive: true,') },
  { field: bound("has(old) ? old.label : ''") },
  { field: bound("has(hint) ? 'set' : 'unset'") },
  { lets: pair, effect: text('pair.open') },
  { effect: text('cards.map(c, c.label)[0]') },
  { effect: `for_each: "cards.map(c, {'l': c.label, 'p': c.pin})", set: { text: item.l, secret: item.p }` },
])('accepts %j', (parts) => {
  expect(problemsOf(parts)).toEqual([]);
});

test.each([
  ['checks: { rule: { assert: n <= file.score } }', undefined],
  ['effects: [{ create: note, set: { secret: file.score } }]', undefined],
  ['effects: [{ create: note, set: { open: file.score } }]', 'flow into `open`'],
  ['effects: [{ create: note, when: file.score > 5, set: { open: 1 } }]', 'decide whether an effect is made'],
  ['input: { n: { type: integer, param_binding: { draws_down: file.score } } }', 'have a part'],
])('a sensitive output of a fact, in %s', (part, use) => {
  const action = {
    input: { n: 'integer' },
    facts: { file: { from: 'bureau.get', with: { id: 'actor.id' } } },
    effects: [{ create: 'note', set: { open: '1' } }],
    ...parse(part),
  };
  const text = `
roles: { bot: { kind: agent, grants: { act: true } } }
connectors:
  bureau:
    type: http
    url: https://bureau.example
    operations:
      get: { method: GET, path: '/{id}', input: { id: string }, output: { id: string, score: { type: integer, sensitive: true } } }
entities:
  note: { fields: { open: { type: integer, optional: true }, secret: { type: integer, optional: true, sensitive: true } } }
actions: { act: ${JSON.stringify(action)} }`;
  const { diagnostics = [] } = compileContract([{ path: 'a.yaml', text }]);
  expect(diagnostics.map(({ message }) => message)).toEqual(
    use ? [expect.stringContaining(`\`bureau.get.score\` is sensitive, so it cannot ${use}`)] : [],
  );
});
