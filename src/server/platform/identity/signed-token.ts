/**
 * Checks a JWT's signature (RFC 7515, RFC 7518). jose chooses and imports the key. Its own check goes through WebCrypto,
 * which takes seven times as much of the main thread, and with many users that is most of a proposal's cost.
 */
import { constants, KeyObject, verify, type VerifyKeyObjectInput } from 'node:crypto';
import { promisify } from 'node:util';
import { errors, type JWSHeaderParameters } from 'jose';
import { isJsonObject, type JsonObject } from '../../../core/values/json.js';
import { parseJson } from '../../../core/values/parse.js';
import type { KeySet } from './signing-keys.js';

interface Algorithm {
  readonly digest: string | null;
  readonly options?: Omit<VerifyKeyObjectInput, 'key'>;
}

/** Only asymmetric ones, so that nothing which the provider publishes can sign. */
const algorithms = new Map<unknown, Algorithm>([
  ...[256, 384, 512].flatMap((bits): [string, Algorithm][] => {
    const digest = `sha${bits}`;
    return [
      [`RS${bits}`, { digest }],
      [`PS${bits}`, { digest, options: { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: bits / 8 } }],
      [`ES${bits}`, { digest, options: { dsaEncoding: 'ieee-p1363' } }],
    ];
  }),
  ['EdDSA', { digest: null }],
  ['Ed25519', { digest: null }],
]);

const minRsaBits = 2048;
const compactForm = /^([\w-]+)\.([\w-]+)\.([\w-]*)$/;
const utf8 = new TextDecoder('utf-8', { fatal: true });
const verifyInThread = promisify(verify);

/** It throws jose's errors. */
export class SignedToken {
  readonly header: JWSHeaderParameters;
  readonly #algorithm: Algorithm;
  readonly #signed: string;
  readonly #payload: string;
  readonly #signature: string;

  constructor(token: string) {
    const [, header, payload, signature] = compactForm.exec(token) ?? [];
    if (!header || !payload || signature === undefined) throw new errors.JWSInvalid();
    this.header = JSON.parse(textOf(header)) as JWSHeaderParameters;
    // No extension is understood, so none may be critical.
    if (this.header.crit !== undefined) throw new errors.JWSInvalid();
    const algorithm = algorithms.get(this.header.alg);
    if (!algorithm) throw new errors.JOSEAlgNotAllowed();
    this.#algorithm = algorithm;
    this.#signed = `${header}.${payload}`;
    this.#payload = payload;
    this.#signature = signature;
  }

  /** Rejects unless one of these keys signed it. */
  async verify(keys: KeySet): Promise<void> {
    const key = KeyObject.from(await keys.keyFor(this.header));
    const { digest, options } = this.#algorithm;
    const signature = Buffer.from(this.#signature, 'base64url');
    const isSigned =
      (key.asymmetricKeyDetails?.modulusLength ?? minRsaBits) >= minRsaBits &&
      (await verifyInThread(digest, Buffer.from(this.#signed), { key, ...options }, signature).catch(
        () => false,
      ));
    if (!isSigned) throw new errors.JWSSignatureVerificationFailed();
  }

  /** With exact numbers. They mean nothing until it is verified. */
  claims(): JsonObject {
    const claims = parseJson(textOf(this.#payload));
    if (!isJsonObject(claims)) throw new errors.JWTInvalid();
    return claims;
  }
}

function textOf(part: string): string {
  return utf8.decode(Buffer.from(part, 'base64url'));
}
