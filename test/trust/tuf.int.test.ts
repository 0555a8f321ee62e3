import { createHash, generateKeyPairSync, sign } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { json } from '@sigstore/core';
import { afterAll, beforeAll, beforeEach, expect, it, vi } from 'vitest';
import { serveOnLoopback } from '../../src/sys/server.ts';
import { fetchTarget } from '../../src/trust/tuf.ts';
import { tempFolder } from '../support/files.ts';
import { testSystem } from '../support/system.ts';

const TARGET = 'trusted_root.json';
const DAY_MS = 86_400_000;

/** The files of a repository with one key for all roles: https://theupdateframework.github.io/specification/latest/ */
function publish(content, { version = 1, keys = generateKeyPairSync('ed25519') } = {}) {
  const metadata = (_type, days, fields) => {
    const expires = new Date(Date.now() + days * DAY_MS).toISOString().replace(/\.\d+/, '');
    const signed = { _type, spec_version: '1.0.31', version, expires, ...fields };
    const sig = sign(null, Buffer.from(json.canonicalize(signed)), keys.privateKey).toString('hex');
    return JSON.stringify({ signed, signatures: [{ keyid: 'one', sig }] });
  };
  const raw = Buffer.from(keys.publicKey.export({ format: 'jwk' }).x, 'base64url').toString('hex');
  const roles = Object.fromEntries(
    ['root', 'timestamp', 'snapshot', 'targets'].map((role) => [role, { keyids: ['one'], threshold: 1 }]),
  );
  const key = { keytype: 'ed25519', scheme: 'ed25519', keyval: { public: raw } };
  const sha256 = createHash('sha256').update(content).digest('hex');
  return {
    keys,
    root: Buffer.from(metadata('root', 365, { consistent_snapshot: true, keys: { one: key }, roles })),
    files: {
      '/timestamp.json': metadata('timestamp', 7, { meta: { 'snapshot.json': { version } } }),
      [`/${version}.snapshot.json`]: metadata('snapshot', 365, { meta: { 'targets.json': { version } } }),
      [`/${version}.targets.json`]: metadata('targets', 365, {
        targets: { [TARGET]: { length: content.length, hashes: { sha256 } } },
      }),
      [`/targets/${sha256}.${TARGET}`]: content,
    },
  };
}

let server, served, requests, genuine, system;

beforeAll(async () => {
  server = await serveOnLoopback(({ url }, response) => {
    requests.push(url);
    response.writeHead(served[url] ? 200 : 404).end(served[url]);
  });
});
afterAll(() => server.close());
beforeEach(() => {
  vi.useRealTimers();
  genuine = publish('genuine');
  [served, requests, system] = [genuine.files, [], testSystem({ XDG_CACHE_HOME: tempFolder() })];
});

const fetchWith = ({ root }) => fetchTarget(system, { url: server.url, root }, TARGET);

it('downloads once, and then needs no network until the metadata expires', async () => {
  expect(await Promise.all([fetchWith(genuine), fetchWith(genuine)])).toEqual(['genuine', 'genuine']);
  requests = [];
  expect([await fetchWith(genuine), requests]).toEqual(['genuine', []]);

  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 8 * DAY_MS });
  await expect(fetchWith(genuine)).rejects.toMatchObject({
    code: 'TUF_UNAVAILABLE',
    message: expect.stringContaining('expired'),
  });
  served = publish('rotated', { version: 2, keys: genuine.keys }).files;
  expect(await fetchWith(genuine)).toBe('rotated');
});

it('is not fooled by a cache that somebody planted', async () => {
  const planted = publish('planted');
  served = planted.files;
  await fetchWith(planted);
  const cache = join(system.env.XDG_CACHE_HOME, 'goldseal', 'tuf', encodeURIComponent(server.url));
  expect(readdirSync(cache)).toEqual(expect.arrayContaining(['root.json', TARGET]));
  served = genuine.files;
  expect(await fetchWith(genuine)).toBe('genuine');
});

it.each([
  ['metadata signed by another key', () => publish('forgery').files],
  [
    'another target',
    () =>
      Object.fromEntries(
        Object.entries(genuine.files).map(([path, text]) => [path, text.replace('genuine', 'forgery')]),
      ),
  ],
])('refuses a mirror that serves %s', async (_, files) => {
  served = files();
  await expect(fetchWith(genuine)).rejects.toMatchObject({
    code: 'TUF_UNAVAILABLE',
    hint: expect.stringContaining('--trusted-root'),
  });
});

it('works where the cache cannot be written', async () => {
  system = testSystem({ XDG_CACHE_HOME: join(tempFolder({ file: '' }), 'file') });
  expect(await fetchWith(genuine)).toBe('genuine');
});
