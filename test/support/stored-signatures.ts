import { hexOf } from '../../src/core/digest.ts';
import { createIndex, createManifest, describeReferrer, descriptorOf } from '../../src/oci/manifest.ts';
import { MEDIA_TYPES } from '../../src/oci/types.ts';

// What anyone with push rights can do to the signatures in a registry without the referrers API.

const BUNDLE = 'application/vnd.dev.sigstore.bundle.v0.3+json';

export const predicateTypeOf = (bundle) => statementOf(bundle).predicateType;
export const statementOf = (bundle) => JSON.parse(Buffer.from(bundle.dsseEnvelope.payload, 'base64').toString());

export async function readBundles({ repository, digest }) {
  const read = async (entry) => repository.blob((await repository.manifest(entry.digest)).json.layers[0]);
  const blobs = await Promise.all((await repository.referrers(digest)).map(read));
  return blobs.map((blob) => JSON.parse(blob.toString()));
}

/** Replaces all referrers by `bundles` (data, or raw bytes), unlabelled. `entries` are listed as they are. */
export async function writeBundles({ repository, digest }, bundles, entries = []) {
  const subject = descriptorOf(await repository.manifest(digest));
  const config = await repository.putBlob(Buffer.from('{}'), MEDIA_TYPES.empty);
  const store = async (bundle) => {
    const layer = await repository.putBlob(
      Buffer.isBuffer(bundle) ? bundle : Buffer.from(JSON.stringify(bundle)),
      BUNDLE,
    );
    const manifest = createManifest({
      schemaVersion: 2,
      mediaType: MEDIA_TYPES.manifest,
      config,
      layers: [layer],
      subject,
    });
    await repository.putManifest(manifest);
    return describeReferrer(manifest);
  };
  const listed = [...entries, ...(await Promise.all(bundles.map(store)))];
  await repository.putManifest(createIndex(listed), `sha256-${hexOf(digest)}`);
}

export async function readLegacyLayers({ repository, digest }) {
  return structuredClone((await repository.manifest(`sha256-${hexOf(digest)}.sig`)).json.layers);
}

export async function writeLegacyLayers({ repository, digest }, layers) {
  const config = await repository.putBlob(Buffer.from('{}'), MEDIA_TYPES.config);
  const manifest = createManifest({ schemaVersion: 2, mediaType: MEDIA_TYPES.manifest, config, layers });
  await repository.putManifest(manifest, `sha256-${hexOf(digest)}.sig`);
}

export async function retag({ repository, digest }, tag) {
  await repository.putManifest(await repository.manifest(digest), tag);
}

/** Base64 with one bit changed, `fromEnd` bytes before the end. */
export function flipped(base64, fromEnd = 1) {
  const bytes = Buffer.from(base64, 'base64');
  bytes[bytes.length - fromEnd] ^= 1;
  return bytes.toString('base64');
}
