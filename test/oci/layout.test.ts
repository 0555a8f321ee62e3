import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatPlatform } from '../../src/core/platform.ts';
import { checkedStream } from '../../src/oci/content.ts';
import { platformImages } from '../../src/oci/image.ts';
import { parseImageConfig } from '../../src/oci/image-config.ts';
import { blobPath, openLayout, writeLayout } from '../../src/oci/layout.ts';
import { createIndex, describeBlob, descriptorOf, parseManifest } from '../../src/oci/manifest.ts';
import { tempFolder } from '../support/files.ts';
import { makeLayout } from '../support/images.ts';

const platforms = ['linux/amd64', 'linux/arm/v7'];
const platformsOf = async (image) => (await platformImages(image)).map(({ platform }) => formatPlatform(platform));
const listInLayout = (folder, entries) => writeFileSync(join(folder, 'index.json'), createIndex(entries).bytes);
const entriesOf = async (image) => (await platformImages(image)).map(({ descriptor }) => descriptor);

describe('layouts', () => {
  test('a copy keeps the digest, the platforms and the config', async () => {
    const original = await makeLayout({ platforms, config: { Env: ['A=1'] } });
    const copy = await writeLayout(tempFolder(), original);
    rmSync(original.layout, { recursive: true });
    expect(copy.root).toEqual(original.root);
    expect(await platformsOf(copy)).toEqual(platforms);
    expect((await platformImages(copy))[1].config.config.Env).toEqual(['A=1']);
  });

  test('nested indexes are walked, and attestations are no platform', async () => {
    const { layout, root } = await makeLayout({ platforms: [...platforms, 'unknown/unknown'] });
    const outer = createIndex([root]);
    writeFileSync(blobPath(layout, outer.digest), outer.bytes);
    listInLayout(layout, [descriptorOf(outer)]);
    expect(await platformsOf(await openLayout(layout))).toEqual(platforms);
  });

  test('index.json may list the platforms itself', async () => {
    const image = await makeLayout({ platforms });
    listInLayout(image.layout, await entriesOf(image));
    expect(await platformsOf(await openLayout(image.layout))).toEqual(platforms);
  });

  test('of several images, one is picked by name and none by guess', async () => {
    const image = await makeLayout({ platforms });
    const entries = (await entriesOf(image)).map((entry, index) => {
      return { ...entry, platform: undefined, annotations: { 'org.opencontainers.image.ref.name': `v${index}` } };
    });
    listInLayout(image.layout, entries);
    expect((await openLayout(image.layout, 'app:v1')).root.digest).toBe(entries[1].digest);
    await expect(openLayout(image.layout)).rejects.toMatchObject({ code: 'LAYOUT_INVALID', details: 'v0\nv1' });
    await expect(openLayout(tempFolder())).rejects.toThrow('it has no index.json');
  });

  test('changed and missing content is noticed, and its copy is never finished', async () => {
    const { layout, root } = await makeLayout();
    const [{ manifest, store }] = await platformImages(await openLayout(layout));
    const [layer] = manifest.layers;
    writeFileSync(blobPath(layout, layer.digest), Buffer.alloc(layer.size));
    const target = tempFolder();
    await expect(writeLayout(target, { name: 'a', store, root })).rejects.toMatchObject({ code: 'DIGEST_MISMATCH' });
    expect(existsSync(join(target, 'index.json')) || existsSync(blobPath(target, layer.digest))).toBe(false);
    rmSync(blobPath(layout, layer.digest));
    await expect(store.blob(layer)).rejects.toMatchObject({ code: 'BLOB_MISSING' });
    writeFileSync(blobPath(layout, root.digest), `${readFileSync(blobPath(layout, root.digest))} `);
    await expect(platformImages(await openLayout(layout))).rejects.toMatchObject({ code: 'DIGEST_MISMATCH' });
  });
});

test('a checked stream ends exactly when its pieces are the blob', async () => {
  const pieces = fc.array(fc.uint8Array({ max: 1, maxLength: 2 }), { maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(pieces, fc.option(pieces), async (sent, other) => {
      const expected = Buffer.concat(other ?? sent);
      const read = buffer(checkedStream(describeBlob('a/b', expected), sent.map(Buffer.from), 'here'));
      if (expected.equals(Buffer.concat(sent))) expect(await read).toEqual(expected);
      else await expect(read).rejects.toMatchObject({ code: 'DIGEST_MISMATCH' });
    }),
  );
});

const blob = describeBlob('a/b', Buffer.from('a'));

test.each([
  ['<html>', 'is not a JSON object'],
  [{ schemaVersion: 1 }, 'is not of schema version 2'],
  [{ schemaVersion: 2, manifests: [], config: blob, layers: [] }, 'is both an index and an image'],
  [{ schemaVersion: 2, config: blob, layers: [{ ...blob, digest: 'sha256:../a' }] }, 'has an entry without'],
  [{ schemaVersion: 2, manifests: [{ ...blob, size: -1 }] }, 'has an entry without'],
  [{ schemaVersion: 2, manifests: [], padding: ' '.repeat(4 << 20) }, 'is over the limit of 4 MiB'],
])('bad manifest %#', (json, problem) => {
  expect(() => parseManifest(Buffer.from(JSON.stringify(json)), 'here')).toThrow(problem);
});

test("a config's nulls are gaps, and its wrong values are named", () => {
  const parse = (config) =>
    parseImageConfig(Buffer.from(JSON.stringify({ os: 'linux', architecture: 'arm', config })), '');
  expect(parse(null).config).toEqual({});
  expect(parse({ Cmd: null, User: 'app' }).config).toEqual({ User: 'app' });
  expect(() => parse({ Env: 'A=1' })).toThrow('wrong kind of value in Env');
});
