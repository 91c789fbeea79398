import { posix } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compileExpression } from '../../../src/core/expression/compile.js';

const text = { type: { kind: 'string', maxLength: 1000 }, optional: false };
const joined = { type: { ...text.type, joined: true }, optional: false };
const environment = { variables: new Map(Object.entries({ a: text, b: text, joined })), entities: new Map() };

/** A result of `undefined` is a failure, which denies with or without a `!` before it. */
function evaluator(source) {
  const { expression } = compileExpression(source, environment);
  return (a, b = '') => expression.evaluate({ variable: (name) => ({ a, b })[name] });
}

describe('within', () => {
  const within = evaluator('within(a, b)');
  const inFolderOf = evaluator("within(a, '/data/' + b)");

  test.each([
    ['/data/al', true],
    ['/data/al/', true],
    ['/data/al/./x/../notes 100%.txt', true],
    ['/data//al/a', true],
    ['/data/al/..hidden', true],
    ['/data/al/Wait….txt', true],
    ['/data/alice/a', false],
    ['/data/AL/a', false],
    ['/data/al/../bob/a', false],
    ['/data/al/..', false],
    ['/data/al//../bob', undefined],
    ['/data/bob/a?/../../al/a', undefined],
    ['/data/al/../../../data/al', undefined],
    ['/data/al/%2e%2E/bob', undefined],
    ['/data/al/%252e%252e/bob', undefined],
    ['/data/al/..%2fbob', undefined],
    ['/data/al/..\\bob', undefined],
    ['/data/al/..;/bob', undefined],
    ['/data/al/.. /bob', undefined],
    ['/data/al/．．/bob', undefined],
    ['/data/al/a\0', undefined],
    ['//data/al/a', undefined],
    ['data/al/a', undefined],
    ['~/a', undefined],
    ['', undefined],
  ])('%j in the folder of al is %s', (path, verdict) => {
    expect(inFolderOf(path, 'al')).toBe(verdict);
  });

  test.each(['', '.', '..', ' ', 'bob/', '/bob', 'al/../bob', 'bob/private', '%2e%2e', '．', 'bob／private'])(
    'a user named %j has no folder',
    (user) => {
      expect(inFolderOf('/data/bob/private/a', user)).toBeUndefined();
    },
  );

  test.each([
    ['/a/b', '/a/', true],
    ['/a/b', '/', true],
    ['docs/a.md', 'docs', true],
    ['docs/../src/a.ts', 'docs', false],
    ['../docs/a.md', 'docs', undefined],
    ['/etc/passwd', '.', undefined],
    ['~/a', '.', undefined],
    ['C:/a', '.', undefined],
    ['https://evil.example/../good.example/a', 'https://good.example', undefined],
    ['/a', '', undefined],
  ])('%j in %j is %s', (path, root, verdict) => {
    expect(within(path, root)).toBe(verdict);
  });

  test("never disagrees with the platform's own resolution", () => {
    const segments = fc.array(fc.constantFrom('data', 'al', 'alice', '..', '.', ''), { maxLength: 8 });
    fc.assert(
      fc.property(segments, (names) => {
        const path = `/data/${names.join('/')}`;
        const isInside = `${posix.resolve(path)}/`.startsWith('/data/al/');
        return [isInside, undefined].includes(inFolderOf(path, 'al'));
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  test('refuses a root whose parts it cannot see', () => {
    const { problems } = compileExpression('within(a, joined)', environment);
    expect(problems.map(({ code }) => code)).toEqual(['root_joined_elsewhere']);
  });
});

test.each([
  ['https://Example.COM.:8443/a?b=@evil.example', 'example.com'],
  ['http://bücher.example', 'xn--bcher-kva.example'],
  ['https://еxample.com', 'xn--xample-2of.com'],
  ['https://[2001:DB8:0::1]/', '[2001:db8::1]'],
  ['https://192.0.2.1', '192.0.2.1'],
  ['https://example.com@evil.example', undefined],
  ['https://example.com:80@evil.example', undefined],
  ['https://example.com\\@evil.example', undefined],
  ['https://example.com\t.evil.example', undefined],
  ['https://example.com/ https://evil.example', undefined],
  ['https://ex%61mple.com', undefined],
  ['https://example。com', undefined],
  ['https://ｅxample.com', undefined],
  ['https://faß.example', undefined],
  ['https://example.com..', undefined],
  ['https://0xC0.0.2.1', undefined],
  ['https:///example.com', undefined],
  ['https:example.com', undefined],
  ['file://example.com/etc/passwd', undefined],
  ['example.com', undefined],
])('the host of %j is %s', (url, host) => {
  expect(evaluator('hostOf(a)')(url)).toBe(host);
});

test.each([
  ["o'brien+a@Example.com.", 'example.com'],
  ['jörg@bücher.example', 'xn--bcher-kva.example'],
  ['a@evil.example,b@example.com', undefined],
  ['evil.example;b@example.com', undefined],
  ['a@evil.example@example.com', undefined],
  ['"a@evil.example"@example.com', undefined],
  ['a%evil.example@example.com', undefined],
  ['evil.example!a@example.com', undefined],
  ['=?utf-8?q?a=40evil.example=3e?=@example.com', undefined],
  ['a@example.com <a@evil.example>', undefined],
  ['a@example.com\n', undefined],
  ['a@example.com/x', undefined],
  ['@example.com', undefined],
])('the domain of %j is %s', (address, domain) => {
  expect(evaluator('domainOf(a)')(address)).toBe(domain);
});

test.each([
  ['example.com', 'example.com', true],
  ['a.b.example.com', 'Example.com.', true],
  ['badexample.com', 'example.com', false],
  ['example.com.evil.example', 'example.com', false],
  ['evil.example/.example.com', 'example.com', undefined],
  ['example.com', '', undefined],
])('%j within the domain %j is %s', (host, domain, verdict) => {
  expect(evaluator('withinDomain(a, b)')(host, domain)).toBe(verdict);
});
