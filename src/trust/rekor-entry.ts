import type { TransparencyLogEntry } from '@sigstore/bundle';
import * as z from 'zod';
import { isRecord, tryParseJson } from '../core/data.ts';

const bytes = (encoding: 'hex' | 'base64') => z.string().transform((text) => Buffer.from(text, encoding));
const int64 = z.int().transform(String);

// LogEntry in https://github.com/sigstore/rekor/blob/main/openapi.yaml
const entrySchema = z.object({
  body: bytes('base64'),
  integratedTime: int64,
  logID: bytes('hex'),
  logIndex: int64,
  verification: z.object({
    signedEntryTimestamp: bytes('base64'),
    inclusionProof: z
      .object({
        checkpoint: z.string().transform((envelope) => ({ envelope })),
        hashes: z.array(bytes('hex')),
        logIndex: int64,
        rootHash: bytes('hex'),
        treeSize: int64,
      })
      .optional(),
  }),
});

/** Turns an entry as version 1 of the log writes it into one as a bundle holds it. */
export function tryParseRekorEntry(data: unknown): TransparencyLogEntry | undefined {
  const { data: entry } = entrySchema.safeParse(data, { jitless: true });
  const body = tryParseJson(entry?.body.toString() ?? '');
  if (!entry || !isRecord(body) || typeof body.kind !== 'string' || typeof body.apiVersion !== 'string')
    return undefined;
  return {
    logIndex: entry.logIndex,
    logId: { keyId: entry.logID },
    kindVersion: { kind: body.kind, version: body.apiVersion },
    integratedTime: entry.integratedTime,
    inclusionPromise: { signedEntryTimestamp: entry.verification.signedEntryTimestamp },
    inclusionProof: entry.verification.inclusionProof,
    canonicalizedBody: entry.body,
  };
}
