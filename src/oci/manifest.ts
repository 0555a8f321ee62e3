import { isRecord, tryParseJson } from '../core/data.ts';
import { digestOf, isDigest } from '../core/digest.ts';
import { UnfinishedError } from '../core/errors.ts';
import { formatBytes, MIB } from '../core/text.ts';
import { type Descriptor, type ImageIndex, type ImageManifest, type Manifest, MEDIA_TYPES } from './types.ts';

export const MANIFEST_LIMIT = 4 * MIB;

export function parseManifest(bytes: Buffer, where: string): Manifest {
  const invalid = (problem: string) => new UnfinishedError('MANIFEST_INVALID', `the manifest ${problem}`, { where });
  if (bytes.length > MANIFEST_LIMIT) throw invalid(`is over the limit of ${formatBytes(MANIFEST_LIMIT)}`);
  const data = tryParseJson(bytes.toString());
  if (!isRecord(data)) throw invalid('is not a JSON object');
  if (data.schemaVersion !== 2) throw invalid('is not of schema version 2');
  // Two tools could take such a document for two different images under one digest (CVE-2021-41190).
  if ('manifests' in data && ('layers' in data || 'config' in data)) throw invalid('is both an index and an image');
  // Go writes an empty list as null.
  const list = 'manifests' in data ? 'manifests' : 'layers';
  const entries = data[list] ?? [];
  const others = [...(list === 'layers' ? [data.config] : []), ...(data.subject ? [data.subject] : [])];
  if (!Array.isArray(entries) || ![...entries, ...others].every(isDescriptor)) {
    throw invalid('has an entry without a media type, a size or a sha256 digest');
  }
  return withBytes({ ...data, [list]: entries } as unknown as Manifest['json'], bytes);
}

export function createManifest(json: ImageManifest | ImageIndex): Manifest {
  return withBytes(json, Buffer.from(JSON.stringify(json)));
}

export function createIndex(manifests: readonly Descriptor[]): Manifest {
  return createManifest({ schemaVersion: 2, mediaType: MEDIA_TYPES.index, manifests });
}

export function isIndex(json: ImageManifest | ImageIndex): json is ImageIndex {
  return 'manifests' in json;
}

export function descriptorOf({ mediaType, digest, bytes }: Manifest): Descriptor {
  return { mediaType, digest, size: bytes.length };
}

export function describeBlob(mediaType: string, bytes: Uint8Array): Descriptor {
  return { mediaType, digest: digestOf(bytes), size: bytes.length };
}

/** How a manifest is listed among the referrers of its subject. */
export function describeReferrer(manifest: Manifest): Descriptor {
  const { json } = manifest;
  const artifactType = json.artifactType ?? (isIndex(json) ? undefined : json.config.mediaType);
  return { ...descriptorOf(manifest), artifactType, annotations: json.annotations };
}

/** The manifests that an index lists; an image manifest has none. */
export function childrenOf({ json }: Manifest): readonly Descriptor[] {
  return isIndex(json) ? json.manifests : [];
}

/** The config and layers that must be stored with a manifest; an index has none. */
export function blobsOf({ json }: Manifest): Descriptor[] {
  return isIndex(json) ? [] : [json.config, ...json.layers].filter(({ urls }) => !urls?.length);
}

export function uniqueByDigest<T extends { readonly digest: string }>(items: readonly T[]): T[] {
  return [...new Map(items.map((item) => [item.digest, item])).values()];
}

function withBytes(json: Manifest['json'], bytes: Buffer): Manifest {
  const implied = isIndex(json) ? MEDIA_TYPES.index : MEDIA_TYPES.manifest;
  const mediaType = typeof json.mediaType === 'string' ? json.mediaType : implied;
  return { digest: digestOf(bytes), mediaType, bytes, json };
}

export function isDescriptor(value: unknown): value is Descriptor {
  if (!isRecord(value) || typeof value.mediaType !== 'string' || !isDigest(value.digest)) return false;
  return typeof value.size === 'number' && Number.isSafeInteger(value.size) && value.size >= 0;
}
