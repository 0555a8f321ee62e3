import { expect, test } from 'vitest';
import { beforeAndAfter, DIGEST, NAME, OLD_DIGEST, setIn } from './pins.ts';

/** A tag that takes the digest along. */
export const TAG = `«1.3.0→1.4.0@${DIGEST}»`;
export const TAG_ALONE = '«1.3.0→1.4.0»';
export const ADDED_DIGEST = `«→@${DIGEST}»`;
export const MOVED_DIGEST = `«${OLD_DIGEST}→${DIGEST}»`;
export { NAME };

/**
 * Tests that setting the pin makes the marked changes and no others, with either line ending, and none the second time.
 * `warnings` holds a part of each warning that is expected.
 */
export function form(title, marked, { warnings = [], ...options } = {}) {
  test.each(['\n', '\r\n'])(`${title} (%j)`, async (newline) => {
    const saved = Object.entries(marked).map(([path, text]) => [
      path,
      text.replace(/^\n/, '').replaceAll('\n', newline),
    ]);
    const { before, after } = beforeAndAfter(Object.fromEntries(saved));
    const first = await setIn(before, options);
    expect(first.after).toEqual(after);
    expect(first.warnings).toEqual(warnings.map((part) => expect.stringContaining(part)));
    expect((await setIn(after, options)).written).toEqual([]);
  });
}
