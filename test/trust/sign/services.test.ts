import { expect, it } from 'vitest';
import { loadServices } from '../../../src/trust/sign/services.ts';
import { namedSource } from '../../../src/trust/source.ts';
import { tempFolder } from '../../support/files.ts';
import { testSystem } from '../../support/system.ts';

it.each([
  ['{"mediaType": "application/vnd.dev.sigstore.signingconfig.v0.2+json",}', 'not valid JSON'],
  ['{"mediaType": "application/vnd.dev.sigstore.signingconfig.v0.1+json"}', 'not a signing config of type'],
])('says what is wrong with %s', async (text, message) => {
  const source = namedSource('signing.json', 'the test', tempFolder({ 'signing.json': text }));
  await expect(loadServices(testSystem(), source, false)).rejects.toThrow(message);
});
