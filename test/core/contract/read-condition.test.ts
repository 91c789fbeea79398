import { describe, expect, test } from 'vitest';
import { matchedFields } from '../../../src/core/contract/read-condition.js';
import { compileConditions, readerOf } from '../../server/api/records/reader.js';

describe('an allowed read condition', () => {
  test.each([
    ['record.owner == actor.user_name', ['owner']],
    ['actor.user_name == record.owner', ['owner']],
    ["record.state in ['draft'] || record.owner == actor.id", ['owner', 'state']],
    ["record.folder.id == 'f1'", ['folder']],
    ['record.id == actor.id', []],
    ['record.owner != actor.id', []],
    ['!(record.owner == actor.id)', []],
    ['!(record.owner != actor.id)', ['owner']],
    ['!record.open', ['open']],
    ['record.amount < 10 && now > record.seen', []],
    ["has(record.note) && record.note == 'a'", ['note']],
    ['record.note == null', []],
    ["actor.roles.exists(role, role.startsWith('a'))", []],
  ])('%s indexes %j', (condition, fields) => {
    const { when } = readerOf([condition]).actor.roles[0].grants.get('item.read');
    expect(matchedFields(when)).toEqual(fields);
  });
});

describe('a read condition that the database cannot apply', () => {
  const unsupported = 'unsupported_read_condition';
  test.each([
    ['record.folder.owner == actor.id', 'read_through_reference', 'record.folder.owner', 'copies the value'],
    ['record.owner == record.id', unsupported, 'record.owner == record.id', 'boolean field'],
    ['record.amount + 1 < 5', unsupported, 'record.amount + 1 < 5', '`bind`'],
    ["record.open && record.owner < 'm'", unsupported, "record.owner < 'm'", 'numbers and times'],
    ["!record.owner.startsWith('a')", unsupported, "record.owner.startsWith('a')", '`bind`'],
    ['actor.id in [record.owner]', unsupported, 'actor.id in [record.owner]', '`in` a list'],
    ['record.open ? true : false', unsupported, 'record.open ? true : false', '(a && b)'],
  ])('%s is refused', (condition, code, text, hint) => {
    expect(compileConditions([condition]).diagnostics).toMatchObject([
      { code, text, hint: expect.stringContaining(hint) },
    ]);
  });

  test('has every such part reported at once', () => {
    const { diagnostics } = compileConditions(["record.owner > 'a' || record.amount * 2 > 1"]);
    expect(diagnostics.map(({ text }) => text)).toEqual(["record.owner > 'a'", 'record.amount * 2 > 1']);
  });
});
