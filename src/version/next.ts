import gt from 'semver/functions/gt.js';
import inc from 'semver/functions/inc.js';
import type { Bump } from './bump.ts';
import { type Channel, isInRange } from './channel.ts';
import { coreOf, isPrerelease, type Release } from './release.ts';

const FIRST_VERSION = '1.0.0';

export interface Series {
  /** Every version that is taken, on any branch, highest first. */
  readonly releases: readonly Release[];
  readonly last: Release | undefined;
  /** The same as `last`, except on a prerelease branch. */
  readonly lastStable: Release | undefined;
}

export type NextVersion =
  /** `skipped` is the version that was due, but which a tag outside this history has taken. */
  | { readonly kind: 'free'; readonly version: string; readonly skipped?: Release | undefined }
  | { readonly kind: 'out-of-range'; readonly version: string };

export function nextVersion(channel: Channel, series: Series, bump: Bump): NextVersion {
  const { releases, lastStable } = series;
  const due = lastStable ? raise(lastStable.version, bump) : FIRST_VERSION;
  if (channel.kind === 'prerelease') return { kind: 'free', version: nextPrerelease(series, due, channel.id) };
  const skipped = releases.find(({ version }) => version === due);
  // A minor version that another branch holds has features which this branch lacks.
  const overtakes = channel.kind === 'maintenance' && skipped !== undefined && bump !== 'patch';
  if (overtakes || !isInRange(channel, due)) return { kind: 'out-of-range', version: due };
  return { kind: 'free', version: skipped ? firstFree(series, due, bump) : due, skipped };
}

/** The smallest step past a version that turns out to be taken elsewhere, such as in the registry. */
export function versionAfter(version: string, releases: readonly Release[]): string {
  const candidate = raise(version, isPrerelease(version) ? 'prerelease' : 'patch');
  return releases.some((release) => release.version === candidate) ? versionAfter(candidate, releases) : candidate;
}

function firstFree({ releases, lastStable }: Series, due: string, bump: Bump): string {
  const taken = releases.map(({ version }) => version).filter((version) => !isPrerelease(version));
  // With no release in its history, the branch was rewritten: the series goes on from its top.
  let version = lastStable ? due : (taken[0] ?? due);
  while (taken.includes(version)) version = raise(version, bump);
  return version;
}

/** Counts over all tags, since a rebase leaves the earlier prereleases outside the branch's history. */
function nextPrerelease({ releases, last }: Series, due: string, id: string): string {
  const core = last && gt(coreOf(last.version), due) ? coreOf(last.version) : due;
  const prefix = `${core}-${id}.`;
  const counters = releases.map(
    ({ version }) => (version.startsWith(prefix) && Number(version.slice(prefix.length))) || 0,
  );
  return `${prefix}${counters.reduce((a, b) => Math.max(a, b), 0) + 1}`;
}

function raise(version: string, bump: Bump | 'prerelease'): string {
  return inc(version, bump) ?? version;
}
