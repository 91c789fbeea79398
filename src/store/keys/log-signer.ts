import assert from 'node:assert';
import { hash, type KeyObject } from 'node:crypto';
import { formatCheckpoint } from '../../core/log/checkpoint.js';
import { formatVerifierKey, signerKeyOf, signNote, type SignerKey } from '../../core/log/signed-note.js';

const originIdBytes = 12;

/** Signs checkpoints with every version of the key, so that the one an auditor holds keeps working. */
export class LogSigner {
  /** Newest first. */
  readonly verifierKeys: readonly { readonly version: number; readonly key: string }[];
  readonly #origin: string;
  readonly #keys: readonly (SignerKey & { readonly version: number })[];

  /** `seeds` is newest first. The log is named after the first key that it had. */
  constructor(seeds: readonly { readonly version: number; readonly secret: KeyObject }[]) {
    const first = seeds.at(-1);
    assert(first, 'A log needs a signing key.');
    const id = hash('sha256', signerKeyOf('', first.secret.export()).publicKey, 'buffer');
    this.#origin = `countersign/${id.toString('hex', 0, originIdBytes)}`;
    this.#keys = seeds.map(({ version, secret }) => ({
      version,
      ...signerKeyOf(this.#origin, secret.export()),
    }));
    this.verifierKeys = this.#keys.map((key) => ({ version: key.version, key: formatVerifierKey(key) }));
  }

  checkpoint({ size, root }: { size: number; root: Buffer }): string {
    return signNote(formatCheckpoint({ origin: this.#origin, size, root }), this.#keys);
  }
}
