import picomatch from 'picomatch/posix.js';
import { memoize } from '../core/concurrency.ts';
import { canonicalHost, canonicalName, splitName } from '../core/reference.ts';
import type { TrustRule } from './schema/trust.ts';

export interface RuleMatch {
  readonly rule: TrustRule;
  readonly index: number;
  /** The leading segments of the matching pattern that hold no wildcard. */
  readonly base: string;
}

const WILDCARD = /[*?{]/;
const matcher = memoize((pattern: string) => picomatch(pattern, { dot: true, nonegate: true, nobracket: true }));

/** The most specific pattern decides, so that no wide rule hides what a narrow one withdraws. Of equals, the first. */
export function findRule(rules: readonly TrustRule[], name: string): RuleMatch | undefined {
  const matches = rules
    .flatMap((rule, index) => rule.images.map((written) => ({ rule, index, pattern: canonicalPattern(written) })))
    .filter(({ pattern }) => matcher(pattern)(canonicalName(name)));
  const [best] = matches.sort((a, b) => specificity(b.pattern) - specificity(a.pattern));
  return best && { rule: best.rule, index: best.index, base: baseOf(best.pattern) };
}

/** The repository that a mirror's image was released as. */
export function originalName({ rule, base }: RuleMatch, name: string): string | undefined {
  return rule.mirrorOf && `${rule.mirrorOf}${base ? '' : '/'}${canonicalName(name).slice(base.length)}`;
}

/** Spells a pattern as `canonicalName` spells a name. */
export function canonicalPattern(pattern: string): string {
  const [first = '', ...rest] = pattern.split('/');
  if (first.startsWith('*') || first.startsWith('{')) return pattern;
  // All of Docker Hub is more than its official images.
  if (rest.join('/') === '**' && canonicalHost(first) === splitName(pattern).host) return `${canonicalHost(first)}/**`;
  return canonicalName(pattern);
}

function specificity(pattern: string): number {
  if (!WILDCARD.test(pattern)) return Number.MAX_SAFE_INTEGER;
  const literals = pattern.replace(/\{[^}]*\}/g, '.').replace(/[*?]/g, '').length;
  return literals * 2 - Number(pattern.includes('**'));
}

function baseOf(pattern: string): string {
  const segments = pattern.split('/');
  const wild = segments.findIndex((segment) => WILDCARD.test(segment));
  return (wild < 0 ? segments : segments.slice(0, wild)).join('/');
}
