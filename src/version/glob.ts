import picomatch from 'picomatch/posix.js';
import { memoize } from '../core/concurrency.ts';

const compile = memoize((pattern: string) => picomatch(pattern, { dot: true }));

/** Globs as semantic-release reads them, in branch names and release rules. */
export function matchesGlob(pattern: string, text: string): boolean {
  return pattern === text || (isGlob(pattern) && compile(pattern)(text));
}

export function isGlob(pattern: string): boolean {
  return /[*?[\]{}()!|]/.test(pattern);
}
