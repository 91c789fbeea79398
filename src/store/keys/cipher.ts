import { createCipheriv, createDecipheriv, type CipherKey } from 'node:crypto';
import { freshBytes } from '../random.js';

const nonceBytes = 12;
const tagBytes = 16;

/** AES-256-GCM, as nonce ‖ ciphertext ‖ tag. The label is authenticated, so the result cannot be moved elsewhere. */
export function encrypt(key: CipherKey, label: string, plain: Uint8Array): Buffer<ArrayBuffer> {
  const nonce = freshBytes(nonceBytes);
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
