import { expect, test } from 'vitest';
import cases from '../cases/pins.json' with { type: 'json' };
import { setIn } from '../support/pins.ts';

test.each(cases)('$name', async ({ path, before, after }) => {
  const first = await setIn({ [path]: before });
  expect(first.after[path]).toBe(after);
  expect((await setIn(first.after)).written).toEqual([]);
});

test.each(cases)('$name, saved with CRLF and a BOM', async ({ path, before, after }) => {
  const saved = (text) => `\ufeff${text.replace('\ufeff', '').replaceAll('\n', '\r\n')}`;
  expect((await setIn({ [path]: saved(before) })).after[path]).toBe(saved(after));
});

test.each(cases)('$name, with its file name in capitals', async ({ path, before, after }) => {
  const shouted = path.replace(/[^/]+$/, (name) => name.toUpperCase());
  expect((await setIn({ [shouted]: before })).after[shouted]).toBe(after);
});
