import { createHash } from 'node:crypto';

declare const checked: unique symbol;

/** `sha256:` and 64 hex digits. It has its own type so that nothing can sign or pin a tag by mistake. */
export type Digest = `sha256:${string}` & { readonly [checked]: true };

export function isDigest(value: unknown): value is Digest {
  return typeof value === 'string' && /^sha256:[0-9a-f]{64}$/.test(value);
}

export function digestOf(content: Uint8Array | string): Digest {
  return digestFromHex(createHash('sha256').update(content).digest('hex'));
}

export function digestFromHex(hex: string): Digest {
  const digest = `sha256:${hex}`;
  if (isDigest(digest)) return digest;
  throw new Error(`"${hex}" is not a SHA-256 hash`);
}

export function hexOf(digest: Digest): string {
  return digest.slice('sha256:'.length);
}

export function shortDigest(digest: Digest): string {
  return `sha256:${hexOf(digest).slice(0, 12)}`;
}
