import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { capMarkdown, codeBlock, inertText, inlineCode, quoteMarkdown, table } from '../../src/core/markdown.ts';
import { actionsIn } from '../support/fake-gitlab.ts';

const pieces = [
  '/close',
  '/MERGE',
  '@all',
  '@_bot',
  '\n',
  '\r',
  '\n\n',
  '`',
  '```',
  '````',
  ' ',
  '\\',
  'é',
  '<!--',
  '|',
  '_',
];
const hostile = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(''));

describe("other people's text", () => {
  it('would fire actions as it is', () => {
    expect(actionsIn('fix\n\r/close\nthanks @all')).toEqual(['/close', '@all']);
  });

  it.each([inertText, inlineCode, codeBlock, quoteMarkdown])('fires none after $name', (protect) => {
    fc.assert(
      fc.property(hostile, (text) => actionsIn(`Before\n\n${protect(text)}\n\nAfter`).length === 0),
      { numRuns: 2000 },
    );
  });

  it('stays readable', () => {
    expect(inertText('keep <b> and *.tf\nas they are')).toBe('keep \\<b\\> and \\*.tf as they are');
    expect(inlineCode('`a`')).toBe('`` `a` ``');
    expect(table(['A'], [[inlineCode('a|b')]])).toBe('| A |\n| - |\n| `a\\|b` |');
  });

  it("keeps a quotation's links and pinned references, but closes no issue", () => {
    const kept = '- [abc](https://example.com/c/abc) `runner:1.0.0@sha256:00`';
    expect(quoteMarkdown(`${kept}\r\n\r\nfixes #12 &#64;all <img>`)).toBe(
      `> ${kept}\n>\n> fixes #\u200b12 &\u200b#\u200b64;all <\u200bimg>`,
    );
  });
});

describe('capMarkdown', () => {
  it('leaves what fits', () => {
    expect(capMarkdown('é', 2)).toBe('é');
  });

  it('keeps the limit in bytes, and never lets text out of a code block', () => {
    fc.assert(
      fc.property(fc.array(hostile, { maxLength: 8 }), fc.integer({ min: 10, max: 200 }), (texts, limit) => {
        const capped = capMarkdown(texts.map((text) => codeBlock(text)).join('\n\n'), limit, 'cut');
        expect(Buffer.byteLength(capped)).toBeLessThanOrEqual(limit);
        expect(actionsIn(capped)).toEqual([]);
      }),
    );
  });
});
