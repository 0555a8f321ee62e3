/**
 * The value of TF_ENCRYPTION that has OpenTofu refuse to read or write a state or a plan in clear.
 * A state names its key provider, so the label `goldseal` is part of a stored format.
 * https://opentofu.org/docs/language/state/encryption/
 */
export function encryptionConfig(passphrase: string): string {
  const enforced = (target: string) => [`${target} {`, 'method = method.aes_gcm.goldseal', 'enforced = true', '}'];
  return [
    `key_provider "pbkdf2" "goldseal" { passphrase = "${escapeHcl(passphrase)}" }`,
    'method "aes_gcm" "goldseal" { keys = key_provider.pbkdf2.goldseal }',
    ...enforced('state'),
    ...enforced('plan'),
  ].join('\n');
}

/** For the inside of an HCL string, where `${` and `%{` would start a template. */
export function escapeHcl(text: string): string {
  return text.replace(/["\\$%\p{Cc}]/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
