import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { type Digest, digestFromHex } from '../core/digest.ts';
import { UnfinishedError } from '../core/errors.ts';
import { formatBytes, MIB } from '../core/text.ts';
import type { Descriptor } from './types.ts';

const IN_MEMORY_LIMIT = 128 * MIB;

export function assertDigest(expected: Digest, actual: Digest, where: string): void {
  if (actual !== expected) throw wrongContent(expected, `it hashes to ${actual}`, where);
}

/**
 * Passes content on, and fails unless it has the descriptor's size and digest.
 * The last piece is held back until that is known, so even a reader that counts bytes never gets all of a wrong blob.
 */
export function checkedStream(expected: Descriptor, source: AsyncIterable<Buffer>, where: string): Readable {
  async function* check() {
    const hash = createHash('sha256');
    let size = 0;
    let last: Buffer | undefined;
    for await (const chunk of source) {
      size += chunk.length;
      if (size > expected.size) throw wrongContent(expected.digest, `it is longer than ${expected.size} bytes`, where);
      hash.update(chunk);
      if (size < expected.size) yield chunk;
      else last ??= chunk;
    }
    if (size < expected.size) throw wrongContent(expected.digest, `it has ${size} of ${expected.size} bytes`, where);
    assertDigest(expected.digest, digestFromHex(hash.digest('hex')), where);
    if (last) yield last;
  }
  return Readable.from(check(), { objectMode: false });
}

export async function readWholeBlob(
  descriptor: Descriptor,
  open: (descriptor: Descriptor) => Promise<Readable>,
  where: string,
): Promise<Buffer> {
  if (descriptor.size > IN_MEMORY_LIMIT) {
    const message = `${descriptor.digest} is over the limit of ${formatBytes(IN_MEMORY_LIMIT)}`;
    throw new UnfinishedError('BLOB_TOO_LARGE', message, { where });
  }
  const chunks: Buffer[] = [];
  for await (const chunk of await open(descriptor)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

function wrongContent(digest: Digest, problem: string, where: string): UnfinishedError {
  return new UnfinishedError('DIGEST_MISMATCH', `the content of ${digest} is wrong: ${problem}`, {
    where,
    hint: 'It was damaged or changed, where it is stored or on the way here.',
  });
}
