import {
  ed25519,
  keyIdBytes,
  splitCheckpoint,
  splitNote,
  splitVerifierKey,
} from '../../../core/log/note-syntax.js';
import { rootByInclusion, rootsByConsistency } from '../../../core/log/proof-paths.js';

type Bytes = Uint8Array<ArrayBuffer>;

export interface Checkpoint {
  readonly origin: string;
  readonly size: number;
  /** In base64. */
  readonly root: string;
}

export interface ProvedEntry {
  readonly index: number;
  readonly leaf: string;
  readonly proof: readonly string[];
}

const hashBytes = 32;
const encoder = new TextEncoder();

/** The checkpoint in a signed note, if this key signed it and is named for its origin. */
export async function openCheckpoint(signed: string, verifierKey: string): Promise<Checkpoint | undefined> {
  const [note, key] = [splitNote(signed), splitVerifierKey(verifierKey)];
  const checkpoint = note && splitCheckpoint(note.text);
  const keyBytes = bytesOf(key?.encoded ?? '');
  if (!note || !checkpoint || key?.name !== checkpoint.origin || keyBytes[0] !== ed25519) return undefined;
  const publicKey = await crypto.subtle.importKey('raw', keyBytes.subarray(1), 'Ed25519', false, ['verify']);
  for (const { encoded } of note.signatures) {
    const signature = bytesOf(encoded).subarray(keyIdBytes);
    if (await crypto.subtle.verify('Ed25519', publicKey, signature, encoder.encode(note.text)))
      return checkpoint;
  }
  return undefined;
}

export async function isIncluded(
  { index, leaf, proof }: ProvedEntry,
  { size, root }: Checkpoint,
): Promise<boolean> {
  const leafHash = sha256(encoder.encode(`\0${leaf}`));
  const found = rootByInclusion({ index, size, leafHash, proof: proof.map(hashOf) }, nodeHash);
  return found !== undefined && base64Of(await found) === root;
}

export async function isConsistent(
  from: Checkpoint,
  to: Checkpoint,
  proof: readonly string[],
): Promise<boolean> {
  const roots = rootsByConsistency(
    { from: from.size, to: to.size, fromRoot: hashOf(from.root), proof: proof.map(hashOf) },
    nodeHash,
  );
  if (!roots) return false;
  return base64Of(await roots.earlier) === from.root && base64Of(await roots.later) === to.root;
}

async function nodeHash(left: Promise<Bytes>, right: Promise<Bytes>): Promise<Bytes> {
  return sha256(Uint8Array.of(1, ...(await left), ...(await right)));
}

async function sha256(bytes: Bytes): Promise<Bytes> {
  return new Uint8Array(await crypto.subtle.digest('SHA-256', bytes));
}

/** Text that is not a hash becomes zeros, so that the proof fails. */
function hashOf(base64: string): Promise<Bytes> {
  const bytes = bytesOf(base64);
  return Promise.resolve(bytes.length === hashBytes ? bytes : new Uint8Array(hashBytes));
}

/** Empty if the text is not base64. */
function bytesOf(base64: string): Bytes {
  try {
    return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  } catch {
    return new Uint8Array();
  }
}

function base64Of(bytes: Bytes): string {
  return btoa(String.fromCharCode(...bytes));
}
