import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { compileContract } from '../../../src/core/compile.js';

const text = readFileSync('test/core/contract/every-key.yaml', 'utf8');
const compile = (...texts) =>
  compileContract(texts.map((each, index) => ({ path: `${index}.yaml`, text: each })));
const codesOf = (...texts) => compile(...texts).diagnostics.map(({ code }) => code);
const names = (fields) => fields.map(({ name }) => name);
const { contract } = compile(text);

describe('the compiled contract', () => {
  const order = contract.entities.get('constructor');
  const budget = contract.entities.get('budget');

  test('keeps numbers exact, fills in defaults, and lets own keys win over merged ones', () => {
    expect(order.fields.get('gross').shape).toEqual({
      type: 'currency',
      min: '1',
      max: '12345678901234567890.01',
      precision: 2,
    });
    expect(order.fields.get('buyer').shape).toEqual({ type: 'string', minLength: 0, maxLength: 10_000 });
    expect(contract.claims.get('level')).toMatchObject({ path: 'level', optional: true, many: false });
  });

  test('derives a bound field after those that it reads', () => {
    expect(names(order.boundFields)).toEqual(['budget', 'buyer', 'created', 'net', 'gross']);
  });

  test('links anchors, references and indexes', () => {
    expect(budget.drawnBy).toEqual([
      {
        entity: 'constructor',
        field: 'gross',
        reference: 'budget',
        anchorEntity: 'budget',
        anchorField: 'cap',
      },
    ]);
    expect(order.draws).toEqual(budget.drawnBy);
    expect(budget.referredBy).toEqual([{ entity: 'constructor', field: 'budget' }]);
    expect(names(order.indexedFields)).toEqual(expect.arrayContaining(['budget', 'buyer']));
    expect(contract.actions.get('budget.delete')).toMatchObject({ operation: 'delete', entity: budget });
  });

  test('gives checks their effect and writes', () => {
    expect(order.checks.map(({ enforcement, on }) => [enforcement, on])).toEqual([
      [{ effect: 'deny' }, ['create', 'update']],
      [{ effect: 'deny' }, ['create', 'update']],
      [{ effect: 'confirm', approvers: ['__proto__', 'user'], expiresMs: 5_400_000 }, ['create', 'delete']],
    ]);
  });

  test('gives limits exact terms, defaults and a message to act on', () => {
    const [deletions, regional, spend] = contract.limits;
    expect(deletions.message).toBe(
      'The count of constructor.delete is limited to 20 in any 1h. This agent is now frozen: stop, and tell the user.',
    );
    expect(regional.sources[0].per.map(({ source }) => source)).toEqual(['actor.id', 'region']);
    expect(spend).toMatchObject({
      max: '9007199254740993.01',
      windowMs: 86_400_000,
      sources: [
        { member: 'gross', per: [] },
        { member: 'net', per: [] },
      ],
      enforcement: { effect: 'confirm', approvers: ['user'], expiresMs: 86_400_000 },
    });
  });

  test('keeps the reasons for writes by agents', () => {
    expect(budget.agentWritable).toBe('Agents open budgets.');
    expect(budget.fields.get('starts').agentWritable).toBe('Agents plan ahead.');
  });

  test('writes named types out, with the bounds of each use', () => {
    const { items } = contract.entities.get('parcel').fields.get('lines').shape;
    expect(items.fields.get('cost')).toEqual({
      name: 'cost',
      position: expect.any(Number),
      description: 'In euros.',
      optional: false,
      shape: { type: 'currency', currency: 'EUR', min: '0', max: '90', precision: 2 },
    });
    expect(contract.actions.get('ship').input.fields.get('rows').shape.maxLength).toBe(100);
  });

  test('links nested references, and the draws of an input but not its references', () => {
    const wallet = contract.entities.get('wallet');
    expect(wallet.referredBy).toEqual([{ entity: 'parcel', field: 'lines' }]);
    expect(wallet.drawnBy).toMatchObject([{ entity: 'ship', field: 'fee' }]);
    expect(names(contract.entities.get('parcel').indexedFields)).toEqual(['lines']);
  });

  test('keeps effects in order, and leaves a field alone if its optional input is absent', () => {
    const { effects } = contract.actions.get('ship');
    expect(effects.map(({ operation }) => operation)).toEqual(['create', 'update', 'create', 'delete']);
    expect([...effects[0].set].filter(([, { ifPresent }]) => ifPresent).map(([name]) => name)).toEqual([
      'pin',
    ]);
    expect(effects[1].set.get('state').value.evaluate({})).toBe('lost in transit');
  });

  test('ignores test files', () => {
    const files = [
      { path: 'a.yaml', text },
      { path: 'a.test.yaml', text: '[' },
    ];
    expect(compileContract(files).contract.files).toEqual([files[0]]);
  });
});

describe('the id', () => {
  const idAfter = (from, to) => {
    expect(text).toContain(from);
    return compile(text.replace(from, to)).contract.id;
  };

  test.each([
    ['actor:', '\uFEFF# A comment\r\nactor:'],
    ['actor:', '%YAML 1.1\n---\nactor:'],
    ['{ type: integer, optional: true, min: 0 }', '{ min: -0.0, optional: true, type: "integer" }'],
    ['price: *money', 'price: { type: currency, min: 0.00, max: "12345678901234567890.010", precision: 2 }'],
    [
      '{ type: boolean }',
      '{ type: boolean, optional: false, param_binding: { immutable_after_set: false } }',
    ],
    ['[price, count, region]', '[region, price, count]'],
    ['[no, se], desc', '[se, no], desc'],
    ['{ when: true }', 'true'],
    ['value <= 10', '"(value)<=10"'],
    ['net + 0.5', 'net + 0.50'],
    [', effect: deny', ''],
    ['effect: deny', 'on: [update, create]'],
    ['[user, __proto__]', '[__proto__, user]'],
    ['90m', '1h30m'],
    ['window: 7d', 'window: 168h'],
    ['[region, actor.id]', '[actor.id, region]'],
    [
      'count: constructor.delete, per: actor.id, max: 20',
      'count: [constructor.delete], per: [actor.id], max: 20.0',
    ],
    ['[constructor.net, constructor.gross]', '[constructor.gross, constructor.net]'],
    ['message: Wait', 'approvers: user\n    expires: 1d\n    message: Wait'],
    ['window: 1h }\n  tolls', 'window: 60m }\n  tolls'],
    ['items: string', 'items: { type: string, max_length: 10000 }'],
    [
      '{ funds: euros }',
      '{ funds: { type: currency, currency: EUR, min: 0, max: 500, description: In euros. } }',
    ],
    ['types:\n', 'types:\n  unused: date\n'],
    ['[s, m]', '[m, s]'],
    ['to: [sent, lost in transit]', 'to: [lost in transit, sent]'],
    ['lines: rows, pin: pin, state: packed', `state: "'packed'", pin: pin, lines: rows`],
  ])('stays when %j becomes %j', (from, to) => {
    expect(idAfter(from, to)).toBe(contract.id);
  });

  test('stays when the contract is split into files', () => {
    const [head, tail] = text.split(/(?=^entities:)/m);
    expect(compile(tail, '', head).contract.id).toBe(contract.id);
  });

  test('stays when a closing rule is added', () => {
    expect(compile(`${text}---`).contract.id).toBe(contract.id);
  });

  test('changes with the order of effects', () => {
    const last = '      - { delete: box, when: fee == 0 }\n';
    const moved = text.replace(last, '').replace('      - { update: box', `${last}$&`);
    expect(compile(moved).contract.id).not.toBe(contract.id);
  });

  test("changes with a role's kind", () => {
    const idWith = (kind) => idAfter('roles:\n', `roles:\n  spare: { kind: ${kind} }\n`);
    expect(idWith('human')).not.toBe(idWith('service'));
  });

  test.each([
    ['app.budget', 'app.other'],
    ['890.01', '890.02'],
    ['roles:\n', 'roles:\n  spare: { kind: service }\n'],
    ['audit.read: true,', ''],
    ['fields: [count]', 'fields: [count, code]'],
    ['{ fields: [price, count, region] }', 'true'],
    ['{ when: true }', 'record.count == 1'],
    ['value <= 10', 'value < 10'],
    ['net + 0.5', 'net + 0.6'],
    ['immutable_after_set: true', 'immutable_after_set: false'],
    [', draws_down: budget.cap', ''],
    ['date, optional: true', 'date'],
    ['[A-Z]+', '[A-Z]*'],
    ['gross <= 1000', 'gross <= 1001'],
    ['Spend less.', 'Spend much less.'],
    ['effect: deny', 'effect: observe'],
    ['[delete, create]', '[delete]'],
    ['[user, __proto__]', '[user]'],
    ['90m', '91m'],
    ['993.01', '993.02'],
    ['window: 24h', 'window: 23h'],
    ['[region, actor.id]', '[region]'],
    ['name: read-parcel', 'name: get-parcel'],
    ['parcel_list: { hidden: true }', 'parcel_list: { hidden: false }'],
    ['constructor.net, ', ''],
    ["roles: ['Shop: Buying-Agent']", ''],
    ['Agents open', 'Agents close'],
    ['Agents plan', 'Agents look'],
    ['Where it goes.', 'Where it comes from.'],
    ['EUR', 'USD'],
    ['max: 90', 'max: 91'],
    ['[s, m]', '[s, l]'],
    ['Who pays.', 'Who is paid.'],
    ['items: string', 'items: date'],
    ['max_length: 20', 'max_length: 21'],
    ['sensitive: true }\n      rows', 'sensitive: false }\n      rows'],
    ['initial: packed', 'initial: [packed, sent]'],
    ['from: sent', 'from: lost in transit'],
    ['size(lines) < 5', 'size(lines) < 6'],
    ['roles: __proto__, ', ''],
    ['expires: 2h', 'expires: 3h'],
    ['has(actor.level)', 'true'],
    ['Sends a parcel.', 'Posts a parcel.'],
    ['{ draws_down: payer.funds }', '{}'],
    ['total > 100', 'total > 101'],
    ["'!dear'", 'dear'],
    ['pin: pin, ', ''],
    ['when: approved', 'when: dear'],
    ['unset: [labels]', 'unset: [pin]'],
    ['for_each: rows', 'for_each: rows + rows'],
    ['key(box, row.wallet)', 'key(row.wallet, box)'],
    ['[ship, parcel.delete]', '[parcel.delete]'],
  ])('changes when %j becomes %j', (from, to) => {
    expect(idAfter(from, to)).not.toBe(contract.id);
  });
});

describe('bounds', () => {
  test('aliases that multiply', () => {
    const levels = Array.from({ length: 30 }, (_, n) => `  - &a${n + 1} [${`*a${n}, `.repeat(9)}]`);
    expect(codesOf(['roles:', '  - &a0 x', ...levels].join('\n'))).toEqual([
      'wrong_type',
      'too_many_aliases',
    ]);
  });

  test('an alias inside its own anchor', () => {
    expect(codesOf('roles: &a { clerk: *a }')).toEqual(['unknown_alias']);
  });

  test.each([40, 20_000])('%i levels of nesting', (levels) => {
    expect(codesOf(`roles: ${'['.repeat(levels)}${']'.repeat(levels)}`)).toContain('too_deep');
  });

  const chain = (length, link) =>
    [
      'types:',
      ...Array.from({ length }, (_, n) => `  t${n}: ${link(`t${n + 1}`)}`),
      `  t${length}: string`,
    ].join('\n');
  const codesOfTypes = (types, fields = 'a: t0') =>
    codesOf(types, `entities: { item: { fields: { ${fields} } } }`);
  const fan = (next) => `{ type: object, fields: { ${[...'abcde'].map((name) => `${name}: ${next}`)} } }`;

  test('named types that multiply', () => {
    expect(codesOfTypes(chain(7, fan))).toEqual(['type_too_large']);
    const fields = Array.from({ length: 100 }, (_, n) => `f${n}: t0`).join();
    expect(codesOfTypes(chain(4, fan), fields)).toEqual(['type_too_large']);
  });

  test('named types that nest', () => {
    const lists = (levels) => chain(levels, (next) => `{ type: list, items: ${next} }`);
    expect(compile(lists(8), 'roles: { a: { kind: human } }').diagnostics).toBeUndefined();
    expect(codesOfTypes(lists(9))).toEqual(['type_too_large']);
    expect(codesOfTypes(lists(499))).toContain('type_too_large');
    expect(codesOfTypes(chain(5000, (next) => next))).toEqual(['too_many_types']);
  });

  test('lets, effects and moves', () => {
    const many = (count, item) => Array.from({ length: count }, (_, n) => item(n)).join();
    const moves = many(201, () => '{ from: a, to: b }');
    expect(
      codesOf(`entities: { item: { fields: { s: { type: enum, values: [a, b], transitions: { moves: [${moves}] } } } } }
actions: { act: { let: { ${many(101, (n) => `v${n}: 1`)} }, effects: [${many(101, () => '{ create: item, set: { s: a } }')}] } }`),
    ).toEqual(['too_many_moves', 'too_many_lets', 'too_many_effects']);
  });

  test('size and file count', () => {
    expect(codesOf(`#${'é'.repeat(1024 * 1024)}`)).toEqual(['contract_too_large']);
    expect(codesOf(...Array(1001).fill(''))).toEqual(['contract_too_large']);
  });

  test('the number of errors', () => {
    const codes = codesOf(Array.from({ length: 1500 }, (_, n) => `key${n}: 1`).join('\n'));
    expect(codes).toHaveLength(1001);
    expect(codes).toContain('too_many_errors');
  });
});
