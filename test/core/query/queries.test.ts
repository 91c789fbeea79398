import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { exposureOf } from '../../../src/core/analysis/exposure/exposure.js';
import { wideningsOf } from '../../../src/core/analysis/exposure/widenings.js';
import { compileContract } from '../../../src/core/compile.js';
import { runTests } from '../../../src/core/testing/run-tests.js';
import { compile, sandbox } from '../../support/sandbox.js';
import { actorOf } from '../../../src/core/decision/actor.js';
import { queryRecords } from '../../../src/core/testing/query-step.js';
import { runJob } from '../../../src/server/api/contracts/playground/run-job.js';

const contractText = (
  query,
  grants = 'post.read: true, author.read: record.listed, team.read: true, q: true',
) => `
roles:
  bot: { kind: agent, grants: { ${grants} } }
entities:
  team: { fields: { name: string } }
  author:
    fields: { name: string, age: integer, listed: boolean, team: { type: reference, entity: team }, pin: { type: string, sensitive: true } }
  post:
    fields:
      { author: { type: reference, entity: author, optional: true }, topic: string, likes: integer, tags: { type: list, items: string, optional: true } }
queries:
  q: { from: post, input: { topic: { type: string, optional: true }, who: { type: reference, entity: author, optional: true } }, ${query} }`;

const given = `
actors: { bot: { roles: [bot] } }
given:
  team: { t1: { name: red }, t2: { name: blue } }
  author:
    ann: { name: Ann, age: 30, listed: true, team: t1, pin: '1' }
    bob: { name: Bob, age: 40, listed: true, team: t2, pin: '2' }
    spy: { name: Abe, age: 35, listed: false, team: t1, pin: '3' }
  post:
    p1: { author: bob, topic: a, likes: 9 }
    p2: { author: spy, topic: a, likes: 10 }
    p3: { author: ann, topic: b, likes: -1 }
    p4: { topic: a, likes: 100 }`;
const failures = (contract, text) => {
  const { diagnostics, tests } = runTests(contract, [{ path: 'a.test.yaml', text }]);
  return diagnostics ?? tests.flatMap(({ failure }) => failure?.differences ?? []);
};
const run = (query, input, expected, grants) =>
  failures(
    compile(contractText(query, grants)),
    `${given}\ntests: { one: { steps: [{ query: q, input: { ${input} }, expect: ${expected} }] } }`,
  );

const by = (condition) => `where: "has(record.author) && ${condition}"`;
const topical = `where: "record.topic in ['a', 'b']`;

test.each([
  ['order: likes desc, limit: 3', '', '[p4, p2, p1]'],
  ['where: "!has(topic) || record.topic == topic", order: likes', 'topic: a', '[p1, p2, p4]'],
  ['where: "!has(topic) || record.topic == topic", order: likes', 'topic: null', '[p3, p1, p2, p4]'],
  ['where: record.likes >= 9 && record.likes < 100', '', '[p1, p2]'],
  [`where: "record.topic == 'b' || has(record.author) && record.author.name == 'Bob'"`, '', '[p1, p3]'],
  [by("record.author.team.name == 'red'"), '', '[p3]'],
  // The unlisted author is out of scope, so nothing of theirs can be found out.
  [by("record.author.name == 'Abe'"), '', '[]'],
  [by('record.author.age > 31'), '', '[p1]'],
  [`${topical} && has(record.author) && record.author.name != 'Ann'"`, '', '[p1]'],
  [`${topical}", order: [author.name, likes]`, '', '[p3, p1, p2, p4]'],
  [`${topical}", order: [author.age desc, likes desc]`, '', '[p1, p3, p4, p2]'],
  [
    'limit: 2, fields: [author.name, author.team.name]',
    '',
    '[{ id: p1, author.name: Bob, author.team.name: blue }, { id: p2, author.name: null, author.team.name: null }]',
  ],
  ['limit: 1', 'topic: [a]', 'invalid_arguments'],
])('%s, given {%s}, finds %s', (query, input, expected) => {
  expect(run(query, input, expected)).toEqual([]);
});

test('a grant may have a condition', () => {
  expect(run('limit: 1', '', 'forbidden', `post.read: true, q: "actor.id == 'x'"`)).toEqual([]);
});

test('a test fails on other items, or another value', () => {
  expect(run('limit: 2', '', '[p2, p1]')).toEqual([
    { subject: 'answer', expected: '[p2, p1]', actual: '[p1, p2]' },
  ]);
  expect(run('limit: 1', '', '[{ id: p1, likes: 8 }]')).toEqual([
    { subject: 'q p1: likes', expected: '8', actual: '9' },
  ]);
});

test('gives up on too many matches rather than answer with a wrong first page', () => {
  const world = sandbox(contractText(`${topical}", order: topic desc, limit: 1`));
  const { contract } = world.store;
  const actor = actorOf(contract, world.as('ann', 'bot').identity);
  const posts = Array.from({ length: 20_001 }, (_, n) => ({
    entity: 'post',
    id: `p${100_000 + n}`,
    version: 1,
    data: { topic: n < 19_999 ? 'a' : 'b' },
  }));
  const answer = (records) =>
    queryRecords(contract, records, actor, 'q', {}, '2030-01-01T00:00:00.000000000Z');
  expect(answer(posts.slice(0, -1))).toMatchObject({ items: [{ id: 'p119999' }], has_more: true });
  expect(answer(posts)).toMatchObject({ refusal: 'query_too_broad' });
});

const codesOf = (...args) =>
  compileContract([{ path: 'a.yaml', text: contractText(...args) }]).diagnostics?.map(({ code }) => code);

test.each([
  [`where: "record.topic != 'a'"`, 'query_without_index'],
  [`where: "record.topic == 'a' || record.likes > 3"`, 'query_without_index'],
  [`where: "has(topic) && record.topic == topic || record.topic != 'b'"`, 'query_without_index'],
  ['order: topic', 'query_without_index'],
  ['order: author.age', 'query_without_index'],
  [by("record.author.pin == '1'"), 'sensitive_use'],
  [`${topical}", order: author.pin`, 'sensitive_use'],
  ['fields: author.pin', 'sensitive_use'],
  ['where: "has(who) && record.topic == who.name"', 'read_through_reference'],
  [`where: "record.topic.startsWith('a')"`, 'unsupported_read_condition'],
  ['order: tags', 'invalid_order'],
  ['order: -likes', 'invalid_order'],
  ['fields: topic.size', 'invalid_path'],
  ['fields: author.nmae', 'unknown_field'],
  ['limit: 0', 'invalid_number'],
])('%s is refused: %s', (query, code) => {
  expect(codesOf(query)).toEqual([code]);
});

test("the reader's own scope can be what an index serves", () => {
  expect(codesOf('order: topic', 'post.read: record.topic == actor.id, q: true')).toBeUndefined();
});

test('a role must be able to read all that its query names', () => {
  expect(codesOf('fields: author.name', 'post.read: true, q: true')).toEqual(['query_without_read_grant']);
});

test('exposure lists it, and a new grant of it widens', () => {
  const [old, next] = ['post.read: true', 'post.read: true, q: true'].map((grants) =>
    compile(contractText('fields: likes', grants)),
  );
  expect(exposureOf(next).queries).toEqual([
    { query: 'q', roles: ['bot'], entity: 'post', fields: ['likes'], limit: 25 },
  ]);
  expect(wideningsOf(old, next)).toMatchObject([{ subject: 'q', verdict: 'widens' }]);
});

test("the guides' examples work in a test file and in the playground", () => {
  const examples = (page) =>
    [
      ...readFileSync(new URL(`../../../docs/guides/${page}.md`, import.meta.url), 'utf8').matchAll(
        /```yaml\n([^`]*)```/g,
      ),
    ].map(([, text]) => text);
  const [contract, tests] = examples('queries');
  expect(failures(compile(contract), tests)).toEqual([]);

  const files = [{ path: 'a.yaml', text: examples('referrers')[0] }];
  const play = (job) => JSON.parse(runJob({ kind: 'playground', files, ...job }).json).decision;
  expect(play({ sample: { role: 'assistant', action: 'compensate' } })).toMatchObject({ outcome: 'allowed' });
  const trial = `
actors: { ann: { roles: [assistant] } }
given:
  reservation: { r1: { owner: ann, price: 100 } }
  certificate: { c1: { reservation: r1, amount: 60, reason: delay } }
propose: compensate
input: { reservation: r1, amount: 41, reason: cancellation }`;
  expect(play({ trial })).toMatchObject({ outcome: 'denied', findings: [{ rule: 'within_price' }] });
});
