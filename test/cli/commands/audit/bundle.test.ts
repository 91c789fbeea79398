import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { maxLineBytes } from '../../../../src/core/log/bundle/format.js';
import { readKeys, readNote, trustCheckpoint } from '../../../../src/core/log/bundle/trust.js';
import { verifyBundle, type Trust } from '../../../../src/core/log/bundle/verify.js';
import { leafHash } from '../../../../src/core/log/merkle.js';
import { formatVerifierKey } from '../../../../src/core/log/signed-note.js';
import { key, keyOf, leavesOf, memoryLog } from './memory-log.js';

const leaves = leavesOf(700);
const log = memoryLog(leaves);
const whole = await log.bundle();
const forged = '{"format":1,"forged":true}';
const headAt = (size: number) => memoryLog(leaves.slice(0, size)).head;
const seeded = { seed: 6962, numRuns: 300 };

const verify = (bytes: string | Uint8Array, trust: Partial<Trust> = {}) =>
  verifyBundle([Buffer.from(bytes)], { keys: [key], ...trust });
async function failureOf(bytes: string | Uint8Array, trust?: Partial<Trust>) {
  const verdict = await verify(bytes, trust);
  return verdict.ok ? undefined : verdict.failure;
}

type Edit = (lines: string[], at: number, later: number) => string[];
const edits: Record<string, Edit> = {
  changed: (lines, at) => lines.with(at, forged),
  removed: (lines, at) => lines.toSpliced(at, 1),
  reordered: (lines, at, later) => lines.with(at, lines[later]).with(later, lines[at]),
  added: (lines, at) => lines.toSpliced(at, 0, forged),
  cut_off: (lines, at) => lines.slice(0, at),
};
function edited(bundle: string, edit: Edit, entry: number, later = entry + 1) {
  const lines = bundle.split('\n');
  return `${edit(lines, lines.indexOf(leaves[entry]), lines.indexOf(leaves[later])).join('\n')}\n`;
}

test('any range verifies against a checkpoint kept before, inside or after it', async () => {
  const size = fc.integer({ min: 0, max: 700 });
  const property = fc.asyncProperty(size, size, size, async (one, other, kept) => {
    const [start, end] = [Math.min(one, other), Math.max(one, other)];
    const verdict = await verify(await log.bundle(start, end, [kept]), { since: [headAt(kept)] });
    expect(verdict).toMatchObject({ ok: true, start, end, since: [kept] });
  });
  await fc.assert(property, { ...seeded, numRuns: 40 });
  expect(await verify(await memoryLog([]).bundle())).toMatchObject({ ok: true, end: 0 });
});

describe.each(Object.entries(edits))('an entry that was %s', (kind, edit) => {
  test.each([
    [0, 1],
    [255, 256],
    [256, 699],
    [300, 310],
    [698, 699],
  ])('in a bundle is named: %i', async (entry, later) => {
    expect(await failureOf(edited(whole, edit, entry, later))).toMatchObject({ kind, entry, exact: true });
  });

  test('in part of a log is named', async () => {
    const failure = await failureOf(edited(await log.bundle(250, 520), edit, 251));
    expect(failure).toMatchObject({ kind, entry: 251, exact: true });
  });

  describe('before the log was hashed and signed again', () => {
    const rewritten = memoryLog(edit(leaves, 300, 600));

    test('passes alone, and kept checkpoints bound it without naming it', async () => {
      const bundle = await rewritten.bundle();
      expect(await failureOf(bundle)).toBeUndefined();
      expect(await failureOf(bundle, { since: [headAt(310), headAt(290), headAt(100)] })).toMatchObject(
        kind === 'cut_off'
          ? { kind, entry: 300, exact: false, range: { first: 290, last: 300 } }
          : { kind: 'altered', entry: null, exact: false, range: { first: 290, last: 309 } },
      );
    });

    test.each([
      [0, 0],
      [280, 10],
      [10, 280],
    ])('is named by an earlier bundle from %i, in one from %i', async (earlierStart, start) => {
      const earlier = Buffer.from(await log.bundle(earlierStart));
      const failure = await failureOf(await rewritten.bundle(start), { earlier: () => [earlier] });
      expect(failure).toMatchObject({ kind, entry: 300, exact: true });
    });
  });
});

describe('no entry is blamed without proof', () => {
  const rehashed = edited(whole, edits.changed, 300).replace(
    leafHash(leaves[300]).toString('base64'),
    leafHash(forged).toString('base64'),
  );

  test('a changed entry with a fitting hash is placed in its block, or named by an earlier bundle', async () => {
    expect(await failureOf(rehashed)).toMatchObject({ entry: null, range: { first: 256, last: 511 } });
    const earlier = () => [Buffer.from(whole)];
    expect(await failureOf(rehashed, { earlier })).toMatchObject({
      kind: 'changed',
      entry: 300,
      exact: true,
    });
  });

  test('with every hash recomputed under the old signature, all is in doubt', async () => {
    const [, ...blocks] = (await memoryLog(leaves.with(300, forged)).bundle()).split('\n');
    const failure = await failureOf([whole.split('\n')[0], ...blocks].join('\n'));
    expect(failure).toMatchObject({ entry: null, range: { first: 0, last: 699 } });
  });

  test('a changed hash beside an intact entry fails as a bad proof', async () => {
    const framed = whole.replace(
      leafHash(leaves[300]).toString('base64'),
      leafHash(forged).toString('base64'),
    );
    expect(await failureOf(framed)).toMatchObject({ kind: 'bad_proof', entry: null });
  });

  test('a rewrite before the range is not put on the entries that it shifted', async () => {
    const bundle = await memoryLog(leaves.toSpliced(5, 1)).bundle(100, 600, [50]);
    const earlier = () => [Buffer.from(whole)];
    expect(await failureOf(bundle, { earlier })).toMatchObject({
      entry: null,
      range: { first: 0, last: 99 },
    });
    expect(await failureOf(bundle, { since: [headAt(50)] })).toMatchObject({ range: { first: 0, last: 49 } });
  });
});

test('a checkpoint outside the range needs its proof, and --whole refuses a part', async () => {
  const part = await log.bundle(100, 200);
  expect(await failureOf(part, { since: [headAt(100), headAt(200), log.head] })).toBeUndefined();
  expect(await failureOf(part, { since: [headAt(50)] })).toMatchObject({ kind: 'unlinked' });
  expect(await failureOf(part, { since: [headAt(201)] })).toMatchObject({ kind: 'unlinked' });
  expect(await failureOf(part, { whole: true })).toMatchObject({ kind: 'partial' });
});

test('a whole block that is missing is named by its first entry', async () => {
  const lines = whole.split('\n').toSpliced(258, 257);
  expect(await failureOf(lines.join('\n'))).toMatchObject({ kind: 'removed', entry: 256, exact: true });
});

test("only the auditor's keys count, in any version", async () => {
  const next = keyOf('two');
  expect(await failureOf(await memoryLog(leaves, [next]).bundle())).toMatchObject({ kind: 'untrusted' });
  expect((await failureOf(whole.replace('\\n700\\n', '\\n701\\n')))?.message).toContain('signature is wrong');
  const rotated = await memoryLog(leaves, [next, key]).bundle();
  for (const each of [key, next]) expect(await failureOf(rotated, { keys: [each] })).toBeUndefined();
});

describe('files that passed through Windows', () => {
  const windows = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}\r\n`;
  const keyText = `${formatVerifierKey(key)}\n`;

  test('CRLF and a byte order mark change nothing', async () => {
    const keys = readKeys(Buffer.from(windows(keyText)), 'key');
    const since = [trustCheckpoint(readNote(Buffer.from(windows(log.note)), 'kept'), keys, 'kept')];
    expect(await verify(windows(whole), { keys, since })).toEqual(await verify(whole, { since: [log.head] }));
  });

  test('UTF-16 and a wrong code page are named', async () => {
    const utf16 = (text: string) => Buffer.from(windows(text), 'utf16le');
    for (const bytes of [utf16(whole), utf16(whole).swap16(), utf16(whole).subarray(2)]) {
      expect((await failureOf(bytes))?.message).toContain('UTF-16');
    }
    expect(() => readKeys(utf16(keyText), 'key')).toThrow('UTF-16');
    expect(() => readNote(utf16(log.note), 'kept')).toThrow('UTF-16');
    expect((await failureOf(Buffer.from(whole, 'latin1')))?.message).toContain('code page');
    expect(() => trustCheckpoint(log.note.replace('—', 'ΓÇö'), [key], 'kept')).toThrow('code page');
  });
});

describe('any bytes give a verdict', async () => {
  const small = Buffer.from(await log.bundle(250, 262, [10]));
  const since = [headAt(10), headAt(255)];
  const entriesIn = (bytes: Buffer) =>
    bytes
      .toString('latin1')
      .split(/\r?\n/)
      .filter((line) => line !== '' && !/^\{"b/.test(line));

  test('an endless line is refused at the limit', async () => {
    let readBytes = 0;
    function* endless() {
      for (const chunk = Buffer.alloc(1 << 20, 'x'); ; readBytes += chunk.length) yield chunk;
    }
    const verdict = await verifyBundle(endless(), { keys: [key] });
    expect(verdict).toMatchObject({ ok: false, failure: { kind: 'malformed' } });
    expect(readBytes).toBe(maxLineBytes);
  });

  test('a bundle that is cut at any byte fails as cut off', async () => {
    const cut = fc.integer({ min: small.indexOf('\n'), max: small.length - 2 });
    const property = fc.asyncProperty(cut, async (length) => {
      expect(await failureOf(small.subarray(0, length))).toMatchObject({ kind: 'cut_off', exact: true });
    });
    await fc.assert(property, seeded);
  });

  test('damaged bytes never pass other entries, however they are chunked', async () => {
    const splice = fc.tuple(fc.nat(small.length), fc.nat(40), fc.uint8Array({ maxLength: 4 }));
    const property = fc.asyncProperty(
      fc.array(splice, { maxLength: 3 }),
      fc.nat(small.length),
      async (splices, split) => {
        const bytes = splices.reduce(
          (old, [at, length, added]) =>
            Buffer.concat([old.subarray(0, at), added, old.subarray(at + length)]),
          small,
        );
        const verdict = await verifyBundle([bytes.subarray(0, split), bytes.subarray(split)], {
          keys: [key],
          since,
        });
        expect(verdict).toEqual(await verify(bytes, { since }));
        if (verdict.ok) expect(entriesIn(bytes)).toEqual(entriesIn(small));
      },
    );
    await fc.assert(property, seeded);
  });

  test('nor do header and block lines with any member replaced, or noise', async () => {
    const lines = small.toString().split('\n');
    const names = [
      'bundle',
      'block',
      'start',
      'end',
      'checkpoint',
      'before',
      'links',
      'root',
      'proof',
      'hashes',
    ];
    const value = fc.oneof(fc.jsonValue(), fc.integer({ min: 245, max: 265 }), fc.maxSafeNat());
    const property = fc.asyncProperty(
      fc.constantFrom(0, 1, 8),
      fc.constantFrom(...names),
      value,
      fc.uint8Array(),
      async (at, name, json, noise) => {
        const text = lines.with(at, JSON.stringify({ ...JSON.parse(lines[at]), [name]: json })).join('\n');
        const verdict = await verify(text, { since, earlier: () => [small] });
        if (verdict.ok) expect(verdict).toMatchObject({ start: 250, end: 262, head: log.head });
        expect(await failureOf(noise)).toMatchObject({ kind: 'malformed' });
      },
    );
    await fc.assert(property, seeded);
  });

  test('after any shuffle of lines, the first wrong entry is within the range that is claimed', async () => {
    const lines = small.toString().trimEnd().split('\n');
    const place = fc.integer({ min: 1, max: lines.length - 1 });
    const step = fc.tuple(fc.constantFrom(...Object.values(edits)), place, place);
    const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 3 }), async (steps) => {
      const tampered = steps.reduce(
        (old, [edit, at, to]) => edit(old, at % old.length, to % old.length),
        lines,
      );
      const range = (await failureOf(`${tampered.join('\n')}\n`))?.range;
      const entries = tampered.filter((line) => !line.startsWith('{"b'));
      const intact = leaves.slice(250, 263).findIndex((leaf, offset) => entries[offset] !== leaf);
      if (range) expect(range.first).toBeLessThanOrEqual(250 + intact);
      if (intact < 12) expect((await verify(tampered.join('\n'))).ok).toBe(false);
    });
    await fc.assert(property, seeded);
  });
});
