import { join } from 'node:path';
import seeds from '@sigstore/tuf/seeds.json' with { type: 'json' };
import { expect, it } from 'vitest';
import { namedSource } from '../../../src/trust/source.ts';
import { openRoots } from '../../../src/trust/verify/roots.ts';
import { tempFolder } from '../../support/files.ts';
import { testSystem } from '../../support/system.ts';

// The public Sigstore's own, as @sigstore/tuf ships it.
const PUBLIC_ROOT = Buffer.from(Object.values(seeds)[0].targets['trusted_root.json'], 'base64').toString();

const load = (content) =>
  openRoots(testSystem())(namedSource(join(tempFolder({ root: content }), 'root'), '--trusted-root'));

it.each([
  ['as it is', PUBLIC_ROOT],
  ['with a BOM and CRLF', `\ufeff${PUBLIC_ROOT.replaceAll('\n', '\r\n')}`],
  ['in UTF-16', Buffer.from(`\ufeff${PUBLIC_ROOT}`, 'utf16le')],
])("reads the public Sigstore's root %s", async (_, content) => {
  const { tlogs, certificateAuthorities } = await load(content);
  expect(tlogs[0].baseURL).toBe('https://rekor.sigstore.dev');
  const [intermediate, root] = certificateAuthorities.at(-1).certChain;
  expect([intermediate.verify(root), root.verify(intermediate), root.equals(intermediate)]).toEqual([
    true,
    false,
    false,
  ]);
});

it.each([
  ['not a JSON object', () => '-----BEGIN CERTIFICATE-----'],
  ['mediaType is missing', () => '{}'],
  [
    'has no validFor.start',
    (root) =>
      JSON.stringify({
        ...root,
        tlogs: [{ ...root.tlogs[0], publicKey: { ...root.tlogs[0].publicKey, validFor: {} } }],
      }),
  ],
])('refuses a root of which it says: %s', async (message, content) => {
  await expect(load(content(JSON.parse(PUBLIC_ROOT)))).rejects.toMatchObject({
    code: 'TRUSTED_ROOT_INVALID',
    message: expect.stringContaining(message),
    where: expect.stringContaining('root (--trusted-root)'),
  });
});
