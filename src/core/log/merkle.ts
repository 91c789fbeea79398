import { hash } from 'node:crypto';

export const hashBytes = 32;

const nodePrefix = Buffer.of(1);

export function leafHash(leaf: string): Buffer {
  return sha256(`\0${leaf}`);
}

export function nodeHash(left: Uint8Array, right: Uint8Array): Buffer {
  return sha256(Buffer.concat([nodePrefix, left, right]));
}

/** By way of text, since a digest that is asked for as a buffer gets memory of its own, which is slow to allocate and free. */
function sha256(input: string | Buffer): Buffer {
  return Buffer.from(hash('sha256', input, 'binary'), 'binary');
}

/** The right edge of an RFC 6962 tree: all that is needed to append to it and to find its root. */
export class Frontier {
  #size: number;
  /** The roots of the complete subtrees, largest first: one for each set bit of the size. */
  readonly #roots: Buffer[] = [];

  constructor(size: number, bytes: Buffer) {
    this.#size = size;
    for (let at = 0; at < bytes.length; at += hashBytes) this.#roots.push(bytes.subarray(at, at + hashBytes));
  }

  get size(): number {
    return this.#size;
  }

  /** Returns the leaf's hash and the root of each subtree that it completes, from which proofs are made. */
  append(leaf: string): Buffer[] {
    return this.appendHash(leafHash(leaf));
  }

  appendHash(leaf: Buffer): Buffer[] {
    let top = leaf;
    const completed = [top];
    for (let size = this.#size++; size % 2 === 1; size = (size - 1) / 2) {
      const left = this.#roots.pop();
      if (!left) throw new RangeError('The frontier does not match the size of the log.');
      top = nodeHash(left, top);
      completed.push(top);
    }
    this.#roots.push(top);
    return completed;
  }

  toBytes(): Buffer {
    return Buffer.concat(this.#roots);
  }
}
