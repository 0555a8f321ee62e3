/** A shell value is text, in which control characters stand for what only a run could tell. */
import { escapeRegExp } from '../../core/text.ts';

export const UNKNOWN = '\0';
/** Unknown, and told by the system that the script runs on, like the output of `uname`. */
export const SYSTEM = `${UNKNOWN}\x02`;
/** Stands between the items of an array or of `$@`. */
export const BREAK = '\x01';

export function isKnown(value: string): boolean {
  return !value.includes(UNKNOWN);
}

export function isFromSystem(value: string): boolean {
  return value.includes(SYSTEM);
}

/** What is made from these values in a way that we do not follow. */
export function derivedFrom(...values: readonly string[]): string {
  return values.some(isFromSystem) ? SYSTEM : UNKNOWN;
}

/** The output of `command -v NAME`. */
export function locationOf(command: string): string {
  return `${SYSTEM}\x03${command}`;
}

export function commandLocatedBy(value: string): string | undefined {
  return value.startsWith(locationOf('')) ? value.slice(locationOf('').length) : undefined;
}

/** A pattern of `case` or of `${NAME%…}` as a regular expression. Undefined for all but the plain ones. */
export function patternOf(written: string): string | undefined {
  if (/[$`[(\\]|["'].*[*?].*["']/.test(written) || written.split('*').length > 4) return undefined;
  return escapeRegExp(written.replace(/["']/g, '')).replaceAll('\\*', '.*').replaceAll('\\?', '.');
}
