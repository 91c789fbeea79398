import { freshBytes } from '../random.js';

const maxSequence = 0xfff;

let lastMs = 0;
let prefix = '';
let sequence = 0;

/** A version 7 UUID. They sort in the order made, so indexes grow at their end and lists read oldest first. */
export function newId(): string {
  const nowMs = Date.now();
  if (nowMs > lastMs || ++sequence > maxSequence) {
    lastMs = Math.max(nowMs, lastMs + 1);
    sequence = 0;
    const time = lastMs.toString(16).padStart(12, '0');
    prefix = `${time.slice(0, 8)}-${time.slice(8)}-7`;
  }
  const random = freshBytes(8);
  // The first two bits name the variant.
  random.writeUInt8(0x80 | (random.readUInt8() & 0x3f));
  const hex = random.toString('hex');
  return `${prefix}${sequence.toString(16).padStart(3, '0')}-${hex.slice(0, 4)}-${hex.slice(4)}`;
}

export function isUuid(text: string): boolean {
  return /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text);
}
