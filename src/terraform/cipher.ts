import { createCipheriv, createDecipheriv, randomBytes, scryptSync } from 'node:crypto';
import { MIB } from '../core/text.ts';

export const CIPHER = 'scrypt-aes-256-gcm';

const SALT_BYTES = 16;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
// One of the settings in OWASP's Password Storage Cheat Sheet. They are part of the stored format.
const SCRYPT = { N: 2 ** 15, r: 8, p: 3, maxmem: 64 * MIB };

/** Salt, nonce, ciphertext and tag, in that order. */
export function encrypt(clear: Buffer, passphrase: string): Buffer {
  const [salt, nonce] = [randomBytes(SALT_BYTES), randomBytes(NONCE_BYTES)];
  const cipher = createCipheriv('aes-256-gcm', scryptSync(passphrase, salt, 32, SCRYPT), nonce);
  return Buffer.concat([salt, nonce, cipher.update(clear), cipher.final(), cipher.getAuthTag()]);
}

/** `undefined` where the passphrase is not the one that `sealed` was made with. */
export function decrypt(sealed: Buffer, passphrase: string): Buffer | undefined {
  const key = scryptSync(passphrase, sealed.subarray(0, SALT_BYTES), 32, SCRYPT);
  const nonce = sealed.subarray(SALT_BYTES, SALT_BYTES + NONCE_BYTES);
  try {
    const decipher = createDecipheriv('aes-256-gcm', key, nonce, { authTagLength: TAG_BYTES });
    decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(sealed.subarray(SALT_BYTES + NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
  } catch {
    return undefined;
  }
}
