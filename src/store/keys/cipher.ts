import { createCipheriv, createDecipheriv, randomBytes, type CipherKey } from 'node:crypto';

const nonceBytes = 12;
const tagBytes = 16;
/** Asking for random bytes costs the same for one nonce as for many. */
const noncesAtOnce = 256;
let nonces = Buffer.alloc(0);

function newNonce(): Buffer {
  if (nonces.length === 0) nonces = randomBytes(noncesAtOnce * nonceBytes);
  const nonce = nonces.subarray(0, nonceBytes);
  nonces = nonces.subarray(nonceBytes);
  return nonce;
}

/** AES-256-GCM, as nonce ‖ ciphertext ‖ tag. The label is authenticated, so the result cannot be moved elsewhere. */
export function encrypt(key: CipherKey, label: string, plain: Uint8Array): Buffer<ArrayBuffer> {
  const nonce = newNonce();
  const cipher = createCipheriv('aes-256-gcm', key, nonce).setAAD(Buffer.from(label));
  return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

/** Throws if the key, the label or the bytes are not the ones. */
export function decrypt(key: CipherKey, label: string, sealed: Uint8Array): Buffer {
  const decipher = createDecipheriv('aes-256-gcm', key, sealed.subarray(0, nonceBytes), {
    authTagLength: tagBytes,
  });
  decipher.setAAD(Buffer.from(label)).setAuthTag(sealed.subarray(-tagBytes));
  return Buffer.concat([decipher.update(sealed.subarray(nonceBytes, -tagBytes)), decipher.final()]);
}
