import { expect, it } from 'vitest';
import { dataOf, locate, parseYaml } from '../../src/syntax/yaml.ts';

const MATRIX = 'matrix:\n  - A: [\n      x,\n      y\n  ]\nnext: 1\n';

it.each([MATRIX, MATRIX.replaceAll('\n', '\r\n')])('takes a closing bracket at any indentation: %j', (text) => {
  const file = parseYaml(text, 'a.yml');
  expect(dataOf(file, file.documents[0])).toEqual({ matrix: [{ A: ['x', 'y'] }], next: 1 });
  expect(locate(file, file.documents[0], ['next'])).toBe('a.yml:6');
});

it('still refuses a bracket that is never closed', () => {
  expect(() => parseYaml('a:\n  - b: [\n      x\nnext: 1\n', 'a.yml')).toThrow(/Flow sequence/);
});
