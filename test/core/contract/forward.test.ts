import { describe, expect, test } from 'vitest';
import { exposureOf } from '../../../src/core/analysis/exposure/exposure.js';
import { compileContract } from '../../../src/core/compile.js';
import { refusedValuesOf } from '../../../src/core/log/refused-values.js';
import { runTests } from '../../../src/core/testing/run-tests.js';
import { stringifyJson } from '../../../src/core/values/stringify.js';
import { inputAsJson } from '../../../src/server/outbound/connectors/encode-input.js';
import { compile, sandbox } from '../../support/sandbox.js';

const string = { type: 'string' };
const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest });

function contractOf(schema, action = {}, { endpoint = { tool: 't' }, ...rest } = {}) {
  const type = endpoint.tool ? 'mcp' : 'http';
  return JSON.stringify({
    roles: { agent: { kind: 'agent', grants: { act: true } }, boss: { kind: 'human' } },
    connectors: { s: { type, operations: { 'v1.do-It': { ...endpoint, input_schema: schema } } } },
    actions: { act: { forward: 's.v1.do-It', ...action } },
    ...rest,
  });
}

/** Proposes JSON text or a value. The answer is what the other system would be sent, or the findings. */
function guarded(...parts) {
  const world = sandbox(contractOf(...parts));
  const ann = world.as('ann', 'agent');
  const sent = ({ calls }) =>
    stringifyJson(inputAsJson(world.store.contract.operations.get('s.v1.do-It'), calls[0].args));
  const propose = (input) =>
    ann.raw(`{"action":"act","input":${typeof input === 'string' ? input : JSON.stringify(input)}}`);
  const send = (input) => {
    const decision = propose(input);
    return decision.outcome === 'allowed' ? sent(decision) : decision.found;
  };
  return Object.assign(send, { world, propose, sent });
}

const mistakes = (...parts) =>
  compileContract([{ path: 'a.yaml', text: contractOf(...parts) }]).diagnostics?.map(({ code }) => code);
const asserting = (assert, rest = {}) => ({ param_binding: { assert }, ...rest });

describe('a JSON Schema input', () => {
  const $defs = {
    Node: object({ name: string, children: { type: 'array', items: { $ref: '#/$defs/Node' } } }),
    Base: object({ id: { type: 'integer' } }, { required: ['id'] }),
  };

  test.each([
    ['anything', {}, '{"b":[null,1.10,"1",9007199254740993],"__proto__":{"$json":"1"}}'],
    ['a union', { type: ['string', 'integer'] }, '"12"'],
    ['a union', { oneOf: [string, { type: 'integer' }] }, '12'],
    ['a list with nulls', { type: 'array', items: { type: ['number', 'null'] } }, '[1.5,null]'],
    ['a tuple', { type: 'array', prefixItems: [string, { type: 'boolean' }] }, '["a",true]'],
    ['a free object', { type: 'object' }, '{"z":1,"a":{"b":null}}'],
    ['an open object', object({ a: string }, { additionalProperties: true }), '{"a":"x","b":2}'],
    ['a map', { type: 'object', additionalProperties: { type: 'number' } }, '{"a":0.1}'],
    ['recursion', { $ref: '#/$defs/Node' }, '{"children":[{"name":"b","children":[{"name":"c"}]}]}'],
    ['the root again', { $ref: '#' }, '{"x":{"x":{}}}'],
    ['allOf', { allOf: [{ $ref: '#/$defs/Base' }, object({ 'x-Y': string })] }, '{"id":1,"x-Y":"a"}'],
    ['a time', { type: 'string', format: 'date-time' }, '"2030-01-01T09:00:00+02:00"'],
    ['look-around', { type: 'string', pattern: '^(?!a)' }, '"b"'],
    ['members that read alike', object({ a: object({ b: string }), 'a.b': string }), '{"a.b":"x"}'],
  ])('passes %s on as it came', (_, schema, json) => {
    expect(guarded(object({ x: schema }, { $defs }))(`{"x":${json}}`)).toBe(`{"x":${json}}`);
  });

  test.each([
    [{ type: 'integer', exclusiveMinimum: 0 }, 0, 'min'],
    [{ type: 'integer', maximum: 5, exclusiveMaximum: true }, 5, 'max'],
    [{ anyOf: [{ type: 'string', maxLength: 2 }, { type: 'null' }] }, 'abc', 'max_length'],
    [{ oneOf: [{ const: 'a' }, { const: 'b' }] }, 'c', 'enum'],
    [{ allOf: [{ $ref: '#/$defs/Base' }] }, {}, 'required'],
    [object({ path: string }), { path: 'a', Path: 'b' }, 'unknown_field'],
    [{ type: 'object' }, [], 'type'],
    [{}, ['a'.repeat(100_000)], 'max_length'],
  ])('%j denies what does not fit', (schema, x, rule) => {
    expect(guarded(object({ x: schema }, { $defs }))({ x })).toEqual([`shape ${rule} x`]);
  });

  test('sends null only where a member is required and may be null', () => {
    const nullable = { anyOf: [string, { type: 'null' }] };
    const send = guarded(object({ a: nullable, b: nullable }, { required: ['a'] }));
    expect([send({ a: null, b: null }), send({ a: 'x' })]).toEqual(['{"a":null}', '{"a":"x"}']);
  });

  test('takes the members of each alternative at the root', () => {
    const send = guarded({ oneOf: [object({ a: string }, { required: ['a'] }), object({ b: string })] });
    expect([send({ a: 'x' }), send({ b: 'y' })]).toEqual(['{"a":"x"}', '{"b":"y"}']);
  });

  test('stays small where references multiply', () => {
    const next = (level) => ({ $ref: `#/$defs/${level + 1}` });
    const levels = (make) => Object.fromEntries(Array.from({ length: 30 }, (_, at) => [at, make(next(at))]));
    for (const make of [(to) => object({ a: to, b: to, c: to }), (to) => ({ allOf: [to, to, to] })]) {
      const send = guarded(object({ x: next(-1) }, { $defs: { ...levels(make), 30: { type: 'object' } } }));
      expect(send({ x: { c: { c: {} } } })).toBe('{"x":{"c":{"c":{}}}}');
    }
  });

  test('is free in exposure where it is opaque', () => {
    const schema = object({ x: object({ on: { type: 'boolean' }, rest: {} }), y: { enum: ['a'] } });
    expect(exposureOf(compile(contractOf(schema))).actions[0].inputs).toMatchObject([
      {
        name: 'x',
        control: 'free',
        parts: [
          { name: 'x.on', control: 'bounded' },
          { name: 'x.rest', control: 'free' },
        ],
      },
      { name: 'y', control: 'bounded' },
    ]);
  });

  test('is part of the id, whatever the order of its keys', () => {
    const idOf = (x) => compile(contractOf(object({ x }))).id;
    expect(idOf({ minimum: 1, multipleOf: 2 })).toBe(idOf({ multipleOf: 2, minimum: 1 }));
    expect(idOf({ minimum: 1, multipleOf: 2 })).not.toBe(idOf({ minimum: 1, multipleOf: 3 }));
  });

  test('is refused if it is no object, or refers to nothing', () => {
    expect(mistakes(string)).toEqual(['invalid_schema']);
    expect(mistakes(object({ x: { $ref: '#/$defs/Gone' } }))).toEqual(['invalid_schema']);
  });
});

describe('a rule on a forwarded input', () => {
  const limit = (preset) => object({ limit: { type: 'integer', default: preset } });
  const check = { checks: { few: { assert: '!has(limit) || limit <= 50', message: 'Ask for less.' } } };

  test.each([{ input: { limit: asserting('value <= 50') } }, { input: { limit: { max: 50 } } }, check])(
    'judges and sends the default of what is left out: %j',
    (action) => {
      expect(guarded(limit(10), action)({})).toBe('{"limit":10}');
      for (const input of [{}, { limit: null }])
        expect(guarded(limit(100), action).propose(input).outcome).toBe('denied');
    },
  );

  test('counts a default against a limit', () => {
    const limits = { rows: { sum: 'act.limit', max: 150, window: '1h', message: 'Wait.' } };
    const send = guarded(limit(100), {}, { limits });
    expect([send.propose({}).outcome, send.propose({}).outcome]).toEqual(['allowed', 'denied']);
  });

  test('judges the default of a member too', () => {
    const schema = object({ o: object({ force: { type: 'boolean', default: true } }) });
    const send = guarded(schema, { input: { o: asserting('!has(value.force) || !value.force') } });
    expect(send({ o: {} })).toEqual(['param_binding assert o']);
  });

  test('sends no default that no rule reads', () => {
    expect(guarded(limit(10))({})).toBe('{}');
  });

  test('requires an input whose default is unknown, unless the author says otherwise', () => {
    const input = (rest) => ({ input: { limit: asserting('value <= 50', rest) } });
    const patch = { endpoint: { method: 'PATCH', path: '/a' } };
    expect(guarded(limit(null), input())({})).toEqual(['shape required limit']);
    expect(guarded(limit(10), input(), patch)({})).toEqual(['shape required limit']);
    expect(guarded(limit(null), input({ optional: true }))({})).toBe('{}');
  });

  test('cannot be slipped round by members that the schema leaves open', () => {
    const open = (properties) =>
      object(properties, { required: Object.keys(properties), additionalProperties: true });
    const send = guarded(open({ o: open({ path: string }) }), {
      input: { o: asserting("value.path == 'a'") },
    });
    expect(send({ o: { path: 'a' } })).toBe('{"o":{"path":"a"}}');
    expect(send({ o: { path: 'a', Path: 'b' } })).toEqual(['shape unknown_field o']);
    expect(send({ o: { path: 'a' }, O: { path: 'b' } })).toEqual(['shape unknown_field']);
  });

  test('needs a type to read an opaque input, and then sends values of that type', () => {
    const schema = object({ x: {} });
    expect(mistakes(schema, { input: { x: asserting("value != 'a'") } })).toEqual(['opaque_input']);
    const send = guarded(schema, { input: { x: asserting('value <= 5', { type: 'decimal' }) } });
    expect([send({ x: '4.5' }), send({ x: 6 })]).toEqual(['{"x":4.5}', ['param_binding assert x']]);
  });

  test('is refused under a misspelt name', () => {
    const schema = object({ filePath: string });
    for (const input of [
      { file: asserting('true') },
      { file_path: 'string' },
      { filPath: asserting('true', string) },
    ])
      expect(mistakes(schema, { input })).toEqual(['unknown_field']);
  });

  test('may read a further input, which is not sent', () => {
    const send = guarded(object({ a: string }), { input: { reason: 'string' } });
    expect(send({ a: 'x', reason: 'y' })).toBe('{"a":"x"}');
  });
});

describe('an input whose name rules cannot use', () => {
  const names = ['$filter', 'actor', 'dry-run', 'dry_run', 'namespace', 'old', 'value'];
  const schema = object(Object.fromEntries(names.map((name) => [name, string])));

  test('is taken and sent under its own name', () => {
    const input = Object.fromEntries(names.map((name) => [name, name]));
    expect(JSON.parse(guarded(schema)(input))).toEqual(input);
  });

  test('has its rule under either spelling, and not both at once', () => {
    const send = guarded(schema, { input: { value: asserting("value_ == 'a'") } });
    expect(send({ value: 'b' })).toEqual(['param_binding assert value_']);
    expect(send({ value_: 'b' })).toEqual(['param_binding assert value_']);
    expect(send({ value: 'b', value_: 'a' })).toEqual(['shape unknown_field']);
  });

  test('is held without the value that a bind replaced, and sent once approved', () => {
    const send = guarded(schema, {
      input: { actor: { param_binding: { bind: 'actor.user_name' } } },
      checks: { ask: { assert: 'false', message: 'Ask.', effect: 'confirm', approvers: ['boss'] } },
    });
    const held = send.propose({ actor: 'mallory', value: 'a' });
    expect(stringifyJson(held.held.proposal)).not.toContain('mallory');
    expect(send.sent(send.world.person('bo', 'boss').approve(held))).toBe('{"actor":"ann","value":"a"}');
  });

  test('is indexed under its field when it is refused', () => {
    const { kept } = refusedValuesOf(compile(contractOf(schema)), {
      action: 'act',
      input: { old: 'a' },
      unset: [],
    });
    expect([...kept]).toEqual([['"a"', 'old_']]);
  });

  test("has its own name in a contract's tests", () => {
    const text = `actors: { ann: { roles: [agent] } }
tests: { t: { steps: [{ propose: act, input: { value: 12 }, expect: allowed }] } }`;
    expect(runTests(compile(contractOf(schema)), [{ path: 'a.test.yaml', text }]).passed).toBe(true);
  });
});

describe('an empty list in a query', () => {
  const owners = (rest) => ({ type: 'array', items: string, ...rest });
  const mine = (rest) => ({ input: { owners: asserting('value.all(each, each == actor.user_name)', rest) } });
  const get = { endpoint: { method: 'GET', path: '/a' } };

  test.each([
    ['a query', get.endpoint],
    ['a form', { method: 'POST', path: '/a', body: 'form' }],
    ['the query of a POST', { method: 'POST', path: '/a', parameters: { owners: { in: 'query' } } }],
  ])('does not skip its rule in %s', (_, endpoint) => {
    const send = guarded(object({ owners: owners() }), mine(), { endpoint });
    expect(send({ owners: ['ann'] })).toBe('{"owners":["ann"]}');
    expect(send({ owners: [] })).toEqual(['shape required owners']);
  });

  test('is judged as the default that the other system would use', () => {
    const send = guarded(object({ owners: owners({ default: ['all'] }) }), mine(), get);
    expect(send({ owners: [] })).toEqual(['param_binding assert owners']);
  });

  test('is left out within an object too', () => {
    const schema = object({ filter: object({ owners: owners(), text: string }) });
    const input = { filter: asserting("has(value.owners) && value.owners.all(each, each == 'ann')") };
    const send = guarded(schema, { input }, get);
    expect(send({ filter: { owners: [], text: 'a' } })).toEqual(['param_binding assert filter']);
    expect(send({ filter: { owners: [] } })).toEqual(['shape required filter']);
  });

  test('passes where the author allows none, and in JSON, which can carry it', () => {
    expect(guarded(object({ owners: owners() }), mine({ optional: true }), get)({ owners: [] })).toBe('{}');
    expect(guarded(object({ owners: owners() }), mine())({ owners: [] })).toBe('{"owners":[]}');
  });
});

test("a default is judged where another call's condition reads it", () => {
  const schema = object({ force: { type: 'boolean', default: true } });
  const effects = [{ call: 's.v1.do-It', when: 'has(force) && force', with: { force: 'false' } }];
  expect(guarded(schema, { effects }).propose({}).calls).toHaveLength(2);
});

describe('unset', () => {
  const nullable = { type: ['string', 'null'] };
  const schema = object({ 'due-on': nullable, owner: nullable, title: string, tag: nullable });
  const patch = { endpoint: { method: 'PATCH', path: '/a', parameters: { tag: { in: 'query' } } } };
  function clear(unset, { input = {}, action, endpoint = patch } = {}) {
    const { world, sent } = guarded(schema, action, endpoint);
    const decision = world.as('ann', 'agent').raw(JSON.stringify({ action: 'act', input, unset }));
    return decision.outcome === 'allowed' ? sent(decision) : decision.found;
  }

  test('has a PATCH send null, which an input that is null does not', () => {
    expect(clear(['due-on'], { input: { owner: null, title: 'a' } })).toBe('{"title":"a","due-on":null}');
  });

  test.each([
    ['takes no null', 'title'],
    ['is in the query', 'tag'],
    ['is unknown', 'other'],
    ['is not of a PATCH', 'owner', { endpoint: { endpoint: { method: 'POST', path: '/a' } } }],
    [
      'has a rule',
      'owner',
      { action: { input: { owner: asserting("value == 'ann'", { optional: true }) } } },
    ],
    ['is narrowed', 'owner', { action: { input: { owner: { values: ['ann'], optional: true } } } }],
    ['a check reads', 'owner', { action: { checks: { keep: { assert: '!has(owner)' } } } }],
    ['is bound', 'owner', { action: { input: { owner: { param_binding: { bind: 'actor.user_name' } } } } }],
  ])('is denied for an input that %s', (_, name, options) => {
    expect(clear([name], options)).toContain('shape unknown_field');
  });

  test('is denied for an input that is also given', () => {
    expect(clear(['owner'], { input: { owner: 'a' } })).toEqual(['shape unset owner']);
  });
});

describe('a root that is joined in a let', () => {
  const schema = object({ path: string }, { required: ['path'] });
  const action = (assert, lets) => ({
    let: { home: "'/data/' + actor.user_name", notes: "home + '/notes'", ...lets },
    checks: { mine: { assert } },
  });

  test.each(['within(path, notes)', "within(path, home + '/notes')"])(
    'is judged by its parts in %s',
    (assert) => {
      const { world } = guarded(schema, action(assert));
      const outcome = (user, path) =>
        world.as(user, 'agent').raw(JSON.stringify({ action: 'act', input: { path } })).outcome;
      expect(outcome('ann', '/data/ann/notes/a')).toBe('allowed');
      expect(outcome('ann', '/data/bob/notes/a')).toBe('denied');
      expect(outcome('x/../bob', '/data/bob/notes/a')).toBe('denied');
      expect(outcome('bob/', '/data/bob/notes/a')).toBe('denied');
    },
  );

  test("is seen by an input's rule, as any let is", () => {
    const rule = asserting('within(value, notes) && size(value) <= most');
    const { world } = guarded(schema, { ...action('true', { most: '10 * 2' }), input: { path: rule } });
    const outcome = (user, path) =>
      world.as(user, 'agent').raw(JSON.stringify({ action: 'act', input: { path } })).outcome;
    expect(outcome('ann', '/data/ann/notes/a')).toBe('allowed');
    expect(outcome('ann', '/data/ann/notes/too-long')).toBe('denied');
    expect(outcome('ann', '/data/bob/notes/a')).toBe('denied');
    expect(outcome('bob/', '/data/bob/notes/a')).toBe('denied');
  });

  test('is refused, and at once, if it doubles with each let', () => {
    const doubled = Array.from({ length: 30 }, (_, at) => [`d${at + 1}`, `d${at} + d${at}`]);
    const lets = { d0: "'' + ''", ...Object.fromEntries(doubled) };
    expect(mistakes(schema, action('within(path, d30)', lets))).toEqual(['root_joined_elsewhere']);
  });

  test('is refused where a loop hides one of its parts', () => {
    const hidden = action("['a'].all(path, within(path, root))", { root: "'/data/' + path" });
    expect(mistakes(schema, hidden)).toEqual(['root_joined_elsewhere']);
  });
});
