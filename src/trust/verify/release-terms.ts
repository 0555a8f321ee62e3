import rcompare from 'semver/functions/rcompare.js';
import satisfies from 'semver/functions/satisfies.js';
import valid from 'semver/functions/valid.js';
import type { TrustRule } from '../../config/schema/trust.ts';
import { isDigest } from '../../core/digest.ts';
import { RefusalError } from '../../core/errors.ts';
import { canonicalName, formatReference, type PinnedReference } from '../../core/reference.ts';
import type { ReleaseClaim } from '../attestations/release.ts';

/** The releases that the reference may stand for, the highest first. `original` is the repository that a mirror copies. */
export function holdAgainstReleases(reference: PinnedReference, releases: readonly ReleaseClaim[], original?: string) {
  const names = [reference.name, ...(original ? [original] : [])].map(canonicalName);
  const here = releases.filter(({ repository }) => names.includes(canonicalName(repository)));
  const matching = here.filter(({ version }) => reference.tag === undefined || tagFits(reference.tag, version));
  if (matching.length > 0) return matching.sort((a, b) => rcompare(a.version, b.version));
  const releasedAs = releases.map(({ repository, version }) => `${repository}:${version}`).join(' and ');
  throw new RefusalError('RELEASE_MISMATCH', `this digest was released as ${releasedAs}`, {
    where: formatReference(reference),
    hint:
      here.length > 0
        ? 'Somebody moved the tag, or the reference has the digest of another version.'
        : 'It was copied here. If this is a mirror, name the original in the trust rule\'s "mirrorOf".',
  });
}

/** A tag that reads like a version, or the start of one, must tell the truth. Others, such as `prod`, claim nothing. */
export function tagFits(tag: string, version: string): boolean {
  const isPrerelease = version.includes('-');
  if (tag === 'latest') return !isPrerelease;
  const start = /^v?(\d+(?:\.\d+)?)(?:\.x){0,2}$/i.exec(tag)?.[1];
  if (start) return !isPrerelease && version.startsWith(`${start}.`);
  return !/^v?\d+\.\d/i.test(tag) || tag.replace(/^v/i, '') === version;
}

/** Where nothing signed gives the version, the tag's word is taken, which guards against mistakes only. */
export function assertNotWithdrawn(
  reference: PinnedReference,
  release: ReleaseClaim | undefined,
  rule: TrustRule,
  origin: string,
) {
  const reason = withdrawal(reference, release?.version ?? valid(reference.tag), rule);
  if (!reason) return;
  throw new RefusalError('RELEASE_WITHDRAWN', `${reason} (${origin})`, {
    where: formatReference(reference),
    hint: 'Use another version.',
  });
}

/** Why the rule withdraws this image, if it does. */
export function withdrawal({ digest }: PinnedReference, version: string | null, { deny, minVersion }: TrustRule) {
  if (deny.includes(digest)) return 'this digest is denied';
  const ranges = deny.filter((entry) => !isDigest(entry));
  if (ranges.length === 0 && !minVersion) return undefined;
  if (!version) return 'the rule withdraws some versions, and the tag does not tell which this is';
  const isIn = (range: string) => satisfies(version, range, { includePrerelease: true });
  if (minVersion && !isIn(`>=${minVersion}`)) return `version ${version} is below minVersion ${minVersion}`;
  return ranges.some(isIn) ? `version ${version} is denied` : undefined;
}
