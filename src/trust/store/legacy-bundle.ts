// cosign 2 keeps the parts of a bundle in annotations. Put together again, they verify as a bundle of version 0.1.
import { BUNDLE_V01_MEDIA_TYPE, type Bundle } from '@sigstore/bundle';
import { crypto, pem } from '@sigstore/core';
import { TransparencyLogEntry } from '@sigstore/protobuf-specs';
import { isRecord, tryParseJson } from '../../core/data.ts';
import type { Annotations } from '../../oci/types.ts';
import { tryParseRekorEntry } from '../rekor-entry.ts';
import { tryParseBundle } from './bundles.ts';

const SIGNATURE = 'dev.cosignproject.cosign/signature';
const CERTIFICATE = 'dev.sigstore.cosign/certificate';
const LOG_ENTRY = 'dev.sigstore.cosign/bundle';

interface Material {
  readonly signature: unknown;
  readonly certificate: unknown;
  readonly logEntry: unknown;
}

export function annotationsOf({ content, verificationMaterial }: Bundle): Annotations {
  const { content: key, tlogEntries } = verificationMaterial;
  const entry = tlogEntries.find(({ inclusionPromise }) => inclusionPromise);
  return {
    [SIGNATURE]: content.$case === 'messageSignature' ? content.messageSignature.signature.toString('base64') : '',
    ...(key.$case === 'certificate' && { [CERTIFICATE]: pem.fromDER(key.certificate.rawBytes) }),
    ...(entry && { [LOG_ENTRY]: formatLogEntry(entry) }),
  };
}

export function materialOf(annotations: Annotations): Material {
  const logEntry = annotations[LOG_ENTRY] && (tryParseJson(annotations[LOG_ENTRY]) ?? annotations[LOG_ENTRY]);
  return { signature: annotations[SIGNATURE], certificate: annotations[CERTIFICATE], logEntry };
}

export function tryLegacySignature(material: Material, signed: Buffer): Bundle | undefined {
  const messageDigest = { algorithm: 'SHA2_256', digest: crypto.digest('sha256', signed).toString('base64') };
  return assemble(material, { messageSignature: { messageDigest, signature: material.signature } });
}

export function tryLegacyEnvelope(material: Material, envelope: Buffer): Bundle | undefined {
  return assemble(material, { dsseEnvelope: tryParseJson(envelope.toString()) });
}

/** What `cosign sign-blob --bundle` wrote before version 3. */
export function tryLegacyBlobBundle(data: unknown, signed: Buffer): Bundle | undefined {
  if (!isRecord(data)) return undefined;
  const key = Buffer.from(String(data.cert ?? ''), 'base64').toString();
  const certificate = key.includes('BEGIN CERTIFICATE') ? key : undefined;
  return tryLegacySignature({ signature: data.base64Signature, certificate, logEntry: data.rekorBundle }, signed);
}

function assemble({ certificate, logEntry }: Material, content: object): Bundle | undefined {
  const entry = logEntry ? parseLogEntry(logEntry) : undefined;
  if (logEntry && !entry) return undefined;
  const key = certificate
    ? { x509CertificateChain: { certificates: [{ rawBytes: pem.toDER(String(certificate)).toString('base64') }] } }
    : { publicKey: { hint: '' } };
  const tlogEntries = entry ? [TransparencyLogEntry.toJSON(entry)] : [];
  return tryParseBundle({
    mediaType: BUNDLE_V01_MEDIA_TYPE,
    verificationMaterial: { ...key, tlogEntries },
    ...content,
  });
}

function parseLogEntry(data: unknown): TransparencyLogEntry | undefined {
  if (!isRecord(data) || !isRecord(data.Payload)) return undefined;
  return tryParseRekorEntry({ ...data.Payload, verification: { signedEntryTimestamp: data.SignedEntryTimestamp } });
}

function formatLogEntry(entry: TransparencyLogEntry): string {
  return JSON.stringify({
    SignedEntryTimestamp: entry.inclusionPromise?.signedEntryTimestamp.toString('base64'),
    Payload: {
      body: entry.canonicalizedBody.toString('base64'),
      integratedTime: Number(entry.integratedTime),
      logIndex: Number(entry.logIndex),
      logID: entry.logId?.keyId.toString('hex'),
    },
  });
}
