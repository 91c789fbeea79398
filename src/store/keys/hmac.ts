import { hash, type KeyObject } from 'node:crypto';

const blockBytes = 64;
const digestBytes = 32;
/** Room for the texts that nearly every call has. */
const usualBytes = 1024;

/**
 * HMAC-SHA256 (RFC 2104) under one key. `createHmac` takes three times as long, most of it to set up and collect a
 * native object, and every decision needs several.
 */
export class Hmac {
  readonly #inner: Buffer;
  readonly #outer: Buffer;

  /** The key must be no longer than a block. */
  constructor(key: KeyObject) {
    const block = Buffer.concat([key.export()], blockBytes);
    this.#inner = Buffer.concat([block.map((byte) => byte ^ 0x36)], blockBytes + usualBytes);
    this.#outer = Buffer.concat([block.map((byte) => byte ^ 0x5c)], blockBytes + digestBytes);
  }

  hex(text: string): string {
    // A UTF-16 unit takes at most three bytes.
    const inner =
      3 * text.length <= usualBytes
        ? this.#inner.subarray(0, blockBytes + this.#inner.write(text, blockBytes))
        : Buffer.concat([this.#inner.subarray(0, blockBytes), Buffer.from(text)]);
    this.#outer.write(hash('sha256', inner, 'binary'), blockBytes, 'binary');
    return hash('sha256', this.#outer);
  }
}
