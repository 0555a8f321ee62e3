import { type Traced, written } from './traced.ts';

// https://docs.docker.com/compose/how-tos/environment-variables/variable-interpolation/#env-file-syntax
const ASSIGNMENT =
  /^[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.]*)[ \t]*[=:][ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|((?:\S|[ \t]+(?=[^\s#]))*))/dgm;

export interface Assignment {
  readonly name: string;
  /** Without quotes, and not expanded. */
  readonly value: Traced;
  readonly offset: number;
}

export function readDotenv(text: string, file: string): Assignment[] {
  return Array.from(text.matchAll(ASSIGNMENT), (match) => {
    const [start, end] = match.indices?.slice(2).find(Boolean) ?? [0, 0];
    return { name: match[1] ?? '', value: written(file, start, text.slice(start, end)), offset: start };
  });
}
