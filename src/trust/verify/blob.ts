import type { Bundle } from '@sigstore/bundle';
import { HashAlgorithm } from '@sigstore/protobuf-specs';
import { digestOf } from '../../core/digest.ts';
import { kindOf, tryParseStatement } from '../attestations/statement.ts';
import type { Policy } from '../policy.ts';
import { tryParseBundle } from '../store/bundles.ts';
import { tryLegacyBlobBundle } from '../store/legacy-bundle.ts';
import { type Acceptance, checkBundle } from './check.ts';
import { type Fault, fault } from './faults.ts';
import type { Roots } from './roots.ts';

export async function checkBlob(
  roots: Roots,
  policy: Policy,
  bytes: Buffer,
  data: unknown,
): Promise<Acceptance | Fault> {
  const bundle = tryParseBundle(data) ?? tryLegacyBlobBundle(data, bytes);
  if (!bundle) return fault('SIGNATURE_UNREADABLE', 'it is not a Sigstore bundle');
  return subjectFault(bundle, bytes) ?? checkBundle(roots, policy, bundle, bytes);
}

function subjectFault({ content }: Bundle, bytes: Buffer): Fault | undefined {
  const digest = digestOf(bytes);
  const mismatch = fault('SUBJECT_MISMATCH', `it was made for other content than ${digest}`);
  if (content.$case === 'messageSignature') {
    // The signature is checked against the bytes in any case; this only gives the plainer reason.
    const signed = content.messageSignature.messageDigest;
    return signed.algorithm === HashAlgorithm.SHA2_256 && `sha256:${signed.digest.toString('hex')}` !== digest
      ? mismatch
      : undefined;
  }
  // The library checks an envelope without looking at the file.
  const statement = tryParseStatement(content.dsseEnvelope);
  if (!statement?.subjects.includes(digest)) return mismatch;
  if (kindOf(statement.predicateType) === 'signature') return undefined;
  return fault(
    'SUBJECT_MISMATCH',
    `it is an attestation (${statement.predicateType}), which does not approve the file`,
  );
}
