import fc from 'fast-check';
import { expect, it } from 'vitest';
import { escapeRegExp, formatBytes, lineFinder, nearest } from '../../src/core/text.ts';

it('finds the line of any offset', () => {
  const texts = fc.string({ unit: fc.constantFrom('a', 'é', '\n', '\r\n') });
  fc.assert(
    fc.property(texts, fc.nat(), (text, position) => {
      const offset = position % (text.length + 1);
      expect(lineFinder(text)(offset)).toBe(text.slice(0, offset).split('\n').length);
    }),
  );
});

it('escapes text so that it matches itself', () => {
  fc.assert(fc.property(fc.string(), (text) => new RegExp(`^${escapeRegExp(text)}$`).test(text)));
});

it('suggests near words only', () => {
  expect(nearest('Platfroms', ['path', 'platforms'])).toBe('platforms');
  expect(nearest('banana', ['path', 'platforms'])).toBeUndefined();
});

it('writes sizes in binary units', () => {
  expect([0, 1536, 2 ** 20].map(formatBytes)).toEqual(['0 B', '1.5 KiB', '1 MiB']);
});
