import SemVer from 'semver/classes/semver.js';
import type { TagRecord } from './tag-message.ts';

/** A version of one unit that a git tag has claimed, whichever tool wrote the tag. */
export interface Release {
  readonly version: string;
  readonly tag: string;
  readonly commit: string;
  readonly date: Date;
  /** Only on tags that goldseal wrote. */
  readonly record?: TagRecord | undefined;
}

export function highestFirst<T extends { readonly version: string }>(releases: readonly T[]): T[] {
  return releases
    .map((release) => ({ release, parsed: new SemVer(release.version) }))
    .sort((a, b) => b.parsed.compare(a.parsed))
    .map(({ release }) => release);
}

export function isPrerelease(version: string): boolean {
  return version.includes('-');
}

/** `beta` for `1.2.0-beta.3`; nothing for a stable version. */
export function prereleaseId(version: string): string | undefined {
  return /-(.+?)(?:\.\d+)?$/.exec(version)?.[1];
}

/** `1.2.0` for `1.2.0-beta.3`. */
export function coreOf(version: string): string {
  return version.replace(/-.*/, '');
}
