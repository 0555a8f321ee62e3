import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { extract } from 'tar-stream';
import { describe, expect, it } from 'vitest';
import { digestOf } from '../../src/core/digest.ts';
import { packModule } from '../../src/terraform/archive.ts';

async function unpack(archive) {
  const tar = extract();
  tar.end(gunzipSync(archive));
  const files = [];
  for await (const entry of tar) {
    const chunks = [];
    for await (const chunk of entry) chunks.push(chunk);
    files.push({ path: entry.header.name, executable: entry.header.mode === 0o755, content: Buffer.concat(chunks) });
  }
  return files;
}

describe('packModule', () => {
  // Tags name this hash for good: if it changes, no earlier release can be repaired or audited.
  it('gives the bytes that it always gave', async () => {
    const archive = await packModule([
      { path: 'main.tf', executable: false, content: Buffer.from('output "a" {\n  value = 1\n}\n') },
      { path: `scripts/é${'x'.repeat(120)}.sh`, executable: true, content: Buffer.alloc(70_000, 'a') },
    ]);
    expect(digestOf(archive)).toBe('sha256:39efe84a861dfed457a0a4e46cf71eac24ff7894a495cebfd8dd0867ca85cec8');
  });

  it('holds the files, whatever their order and size', async () => {
    const file = fc.record({
      path: fc.stringMatching(/^[a-zé]{1,60}(\/[a-z]{1,60}){0,3}$/),
      executable: fc.boolean(),
      content: fc.nat(140_000).map((size) => Buffer.alloc(size, String(size))),
    });
    const comparable = (files) => files.map((it) => `${it.path} ${it.executable} ${digestOf(it.content)}`).sort();
    const property = fc.asyncProperty(fc.uniqueArray(file, { selector: ({ path }) => path }), async (files) => {
      const archive = await packModule(files);
      expect(digestOf(await packModule(files.toReversed()))).toBe(digestOf(archive));
      expect(comparable(await unpack(archive))).toEqual(comparable(files));
    });
    await fc.assert(property, { numRuns: 25 });
  });
});
