import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Frontier, leafHash } from '../../../src/core/log/merkle.js';
import {
  consistencyPath,
  inclusionPath,
  rootOf,
  subtreesOf,
  verifyConsistency,
  verifyInclusion,
  type Span,
} from '../../../src/core/log/proofs.js';
import { naiveConsistency, naiveInclusion, naiveRoot } from './naive-tree.js';

const options = { seed: 6962, numRuns: 200 };
const leaves = Array.from({ length: 140 }, (_, index) => `leaf ${index} é`);
const frontier = new Frontier(0, Buffer.alloc(0));
const stored = leaves.map((leaf) => frontier.append(leaf));
const other = leafHash('other');

const hashOf = (node: Span) =>
  rootOf(Buffer.concat(subtreesOf(node).map(({ position, level }) => stored[position][level])));
const sizeAndIndex = (max: number) =>
  fc
    .integer({ min: 1, max })
    .chain((size) => fc.tuple(fc.constant(size), fc.integer({ min: 0, max: size - 1 })));

function spoilt(proof: Buffer[]) {
  const each = proof.flatMap((node, step) => [
    proof.with(step, other),
    proof.with(step, node.subarray(1)),
    proof.toSpliced(step, 1),
  ]);
  return [...each, [...proof, other], [other, ...proof]];
}

test("the frontier and the stored hashes give the naive tree's root at every size", () => {
  const growing = new Frontier(0, Buffer.alloc(0));
  for (const [size, leaf] of leaves.entries()) {
    const root = naiveRoot(leaves.slice(0, size));
    expect([rootOf(growing.toBytes()), hashOf({ start: 0, end: size })]).toEqual([root, root]);
    growing.append(leaf);
  }
});

test('an inclusion proof is the naive one, and verifies only as it is', () => {
  const property = fc.property(sizeAndIndex(leaves.length), ([size, index]) => {
    const proof = inclusionPath(index, size).map(hashOf);
    expect(proof).toEqual(naiveInclusion(leaves.slice(0, size), index));
    const claim = {
      index,
      size,
      proof,
      leafHash: leafHash(leaves[index]),
      root: naiveRoot(leaves.slice(0, size)),
    };
    expect(verifyInclusion(claim)).toBe(true);
    const changes = [
      { index: index + 1 },
      { index: index - 1 },
      { index: index + 0.5 },
      { size: size * 2 },
      { root: other },
      { leafHash: other },
      ...spoilt(proof).map((each) => ({ proof: each })),
    ];
    expect(changes.filter((change) => verifyInclusion({ ...claim, ...change }))).toEqual([]);
  });
  fc.assert(property, options);
});

test('a consistency proof is the naive one, and verifies only as it is', () => {
  const property = fc.property(sizeAndIndex(leaves.length), ([to, index]) => {
    const from = index + 1;
    const proof = consistencyPath(from, to).map(hashOf);
    expect(proof).toEqual(naiveConsistency(leaves.slice(0, to), from));
    const claim = {
      from,
      to,
      proof,
      fromRoot: naiveRoot(leaves.slice(0, from)),
      toRoot: naiveRoot(leaves.slice(0, to)),
    };
    expect(verifyConsistency(claim)).toBe(true);
    const changes = [
      { from: 0 },
      { from: to + 1 },
      { to: to * 2 },
      { fromRoot: other },
      { toRoot: other },
      ...spoilt(proof).map((each) => ({ proof: each })),
    ];
    expect(changes.filter((change) => verifyConsistency({ ...claim, ...change }))).toEqual([]);
  });
  fc.assert(property, options);
});

test('a proof needs at most two rows for each bit of the size, however large', () => {
  const property = fc.property(sizeAndIndex(Number.MAX_SAFE_INTEGER), ([size, index]) => {
    for (const path of [inclusionPath(index, size), consistencyPath(index + 1, size)]) {
      expect(path.flatMap(subtreesOf).length).toBeLessThanOrEqual(2 * size.toString(2).length);
    }
  });
  fc.assert(property, options);
});
