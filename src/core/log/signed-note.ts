import { createPrivateKey, createPublicKey, hash, sign, verify, type KeyObject } from 'node:crypto';
import { ed25519, keyIdBytes, splitNote, splitVerifierKey } from './note-syntax.js';

const publicKeyBytes = 32;
/** RFC 8410's encodings of an Ed25519 key, up to where its 32 bytes begin. */
const privateKeyHeader = Buffer.from('302e020100300506032b657004220420', 'hex');
const publicKeyHeader = Buffer.from('302a300506032b6570032100', 'hex');

export interface VerifierKey {
  readonly name: string;
  readonly id: Buffer;
  readonly publicKey: Buffer;
}

export interface SignerKey extends VerifierKey {
  readonly privateKey: KeyObject;
}

/** A C2SP signed note. Nothing in it can be trusted until `isSignedBy` says so. */
export interface Note {
  /** With its final newline. */
  readonly text: string;
  readonly signatures: readonly { readonly name: string; readonly id: Buffer; readonly bytes: Buffer }[];
}

/** `seed` is 32 secret bytes. */
export function signerKeyOf(name: string, seed: Buffer): SignerKey {
  const key = Buffer.concat([privateKeyHeader, seed]);
  const privateKey = createPrivateKey({ key, format: 'der', type: 'pkcs8' });
  const publicKey = createPublicKey(privateKey)
    .export({ format: 'der', type: 'spki' })
    .subarray(-publicKeyBytes);
  return { name, id: keyIdOf(name, publicKey), publicKey, privateKey };
}

export function formatVerifierKey({ name, id, publicKey }: VerifierKey): string {
  return `${name}+${id.toString('hex')}+${Buffer.of(ed25519, ...publicKey).toString('base64')}`;
}

export function parseVerifierKey(text: string): VerifierKey | undefined {
  const { name, id, encoded } = splitVerifierKey(text) ?? {};
  const bytes = parseBase64(encoded);
  if (name === undefined || bytes?.length !== 1 + publicKeyBytes || bytes[0] !== ed25519) return undefined;
  const publicKey = bytes.subarray(1);
  const key = { name, id: keyIdOf(name, publicKey), publicKey };
  return key.id.toString('hex') === id ? key : undefined;
}

/** `text` ends with a newline. */
export function signNote(text: string, keys: readonly SignerKey[]): string {
  const lines = keys.map(({ name, id, privateKey }) => {
    return `— ${name} ${Buffer.concat([id, sign(null, Buffer.from(text), privateKey)]).toString('base64')}\n`;
  });
  return `${text}\n${lines.join('')}`;
}

export function parseNote(note: string): Note | undefined {
  const parts = splitNote(note);
  if (!parts) return undefined;
  const signatures = [];
  for (const { name, encoded } of parts.signatures) {
    const bytes = parseBase64(encoded);
    if (!bytes || bytes.length <= keyIdBytes) return undefined;
    signatures.push({ name, id: bytes.subarray(0, keyIdBytes), bytes: bytes.subarray(keyIdBytes) });
  }
  return { text: parts.text, signatures };
}

/** Signatures by other keys are ignored. One that claims to be by this key and is not fails the note. */
export function isSignedBy({ text, signatures }: Note, { name, id, publicKey }: VerifierKey): boolean {
  const key = createPublicKey({
    key: Buffer.concat([publicKeyHeader, publicKey]),
    format: 'der',
    type: 'spki',
  });
  const claimed = signatures.filter((each) => each.name === name && each.id.equals(id));
  return claimed.length > 0 && claimed.every(({ bytes }) => verify(null, Buffer.from(text), key, bytes));
}

/** Node skips what is not base64, so only a round trip shows the text to be whole. */
export function parseBase64(text: string | undefined): Buffer | undefined {
  const bytes = Buffer.from(text ?? '', 'base64');
  return bytes.toString('base64') === text ? bytes : undefined;
}

function keyIdOf(name: string, publicKey: Buffer): Buffer {
  const identity = Buffer.concat([Buffer.from(`${name}\n`), Buffer.of(ed25519), publicKey]);
  return hash('sha256', identity, 'buffer').subarray(0, keyIdBytes);
}
