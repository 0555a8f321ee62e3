import lt from 'semver/functions/lt.js';
import satisfies from 'semver/functions/satisfies.js';
import valid from 'semver/functions/valid.js';
import type { TrustRule } from '../../config/schema/trust.ts';
import { isDigest } from '../../core/digest.ts';
import { RefusalError } from '../../core/errors.ts';
import { canonicalName, formatReference, type PinnedReference } from '../../core/reference.ts';
import type { ReleaseClaim } from '../attestations/release.ts';

/** The releases that the reference may stand for. `original` is the repository that a mirror copies. */
export function holdAgainstReleases(reference: PinnedReference, releases: readonly ReleaseClaim[], original?: string) {
  const names = [reference.name, ...(original ? [original] : [])].map(canonicalName);
  const here = releases.filter(({ repository }) => names.includes(canonicalName(repository)));
  const matching = here.filter(({ version }) => reference.tag === undefined || tagFits(reference.tag, version));
  if (matching.length > 0) return matching;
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

/** Where nothing signed gives the version, the tag's word is taken: it guards against mistakes only. */
export function assertNotWithdrawn(
  reference: PinnedReference,
  releases: readonly ReleaseClaim[],
  rule: TrustRule,
  origin: string,
) {
  const refuse = (message: string) =>
    new RefusalError('RELEASE_WITHDRAWN', `${message} (${origin})`, {
      where: formatReference(reference),
      hint: 'Use another version.',
    });
  if (rule.deny.includes(reference.digest)) throw refuse('this digest is denied');
  const ranges = rule.deny.filter((entry) => !isDigest(entry));
  if (ranges.length === 0 && rule.minVersion === undefined) return;
  const versions = releases.length > 0 ? releases.map(({ version }) => version) : [valid(reference.tag) ?? []].flat();
  if (versions.length === 0) throw refuse('the rule withdraws some versions, and the tag does not tell which this is');
  for (const version of versions) {
    if (rule.minVersion && lt(version, rule.minVersion))
      throw refuse(`version ${version} is below minVersion ${rule.minVersion}`);
    if (ranges.some((range) => satisfies(version, range, { includePrerelease: true })))
      throw refuse(`version ${version} is denied`);
  }
}
