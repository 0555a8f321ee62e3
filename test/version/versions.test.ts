import fc from 'fast-check';
import semver from 'semver';
import { describe, expect, it } from 'vitest';
import { BUMPS } from '../../src/version/bump.ts';
import { channelOf, defaultBranchRules, STABLE } from '../../src/version/channel.ts';
import { floatingTags } from '../../src/version/floating.ts';
import { nextVersion, versionAfter } from '../../src/version/next.ts';
import { highestFirst } from '../../src/version/release.ts';
import { formatTag, tagFormatProblem, versionInTag } from '../../src/version/tag-format.ts';

const stable = fc.tuple(fc.nat(2), fc.nat(11), fc.nat(2)).map((parts) => parts.join('.'));
const prerelease = fc.tuple(stable, fc.constantFrom('beta', 'rc'), fc.nat(11)).map(([v, id, n]) => `${v}-${id}.${n}`);
const versions = fc.uniqueArray(fc.oneof(stable, prerelease), { minLength: 1 });
const releasesOf = (list) => highestFirst(list.map((version) => ({ version })));
const BETA = { kind: 'prerelease', id: 'beta' };
const maintenance = (range) => ({ kind: 'maintenance', range });

describe('the next version', () => {
  it.each([
    ['a first release', STABLE, [], [], 'patch', '1.0.0'],
    ['a 0.x series', STABLE, ['0.3.1'], [], 'minor', '0.4.0'],
    ['a patch that another branch took', STABLE, ['1.0.0'], ['1.0.1', '1.0.2'], 'patch', '1.0.3'],
    ['a minor that another branch took', STABLE, ['1.0.0'], ['1.1.0'], 'minor', '1.2.0'],
    ['a history with none of its tags', STABLE, [], ['1.0.0', '1.4.0'], 'patch', '1.4.1'],
    ['a rewritten history that did not start at 1.0.0', STABLE, [], ['3.2.0'], 'minor', '3.3.0'],
    ['a first prerelease', BETA, [], [], 'patch', '1.0.0-beta.1'],
    ['a fix on a prerelease', BETA, ['1.1.0-beta.9', '1.0.0'], [], 'patch', '1.1.0-beta.10'],
    ['a breaking change on a prerelease', BETA, ['1.1.0-beta.2', '1.0.0'], [], 'major', '2.0.0-beta.1'],
    ['a rebased prerelease', BETA, ['1.0.0'], ['1.1.0-beta.2', '1.1.0-rc.7'], 'minor', '1.1.0-beta.3'],
    ['a maintenance fix', maintenance('1.0.x'), ['1.0.0'], ['1.1.0'], 'patch', '1.0.1'],
    ['a maintenance feature', maintenance('1.x'), ['1.1.0'], ['2.0.0'], 'minor', '1.2.0'],
  ])('%s', (_, channel, behind, elsewhere, bump, version) => {
    const earlier = releasesOf(behind);
    const lastStable = earlier.find((release) => !release.version.includes('-'));
    const series = { releases: releasesOf([...behind, ...elsewhere]), last: earlier[0], lastStable };
    expect(nextVersion(channel, series, bump)).toMatchObject({ kind: 'free', version });
  });

  it.each([
    ['1.0.x', 'minor', []],
    ['1.x', 'major', []],
    ['1.x', 'minor', ['1.1.0']],
  ])('on %s, a %s release is out of range (taken: %j)', (range, bump, elsewhere) => {
    const last = { version: '1.0.0' };
    const series = { releases: releasesOf(['1.0.0', ...elsewhere]), last, lastStable: last };
    expect(nextVersion(maintenance(range), series, bump).kind).toBe('out-of-range');
  });

  it('is always free, and above the last', () => {
    const inputs = [versions, stable, fc.constantFrom(...BUMPS), fc.constantFrom(STABLE, BETA)];
    fc.assert(
      fc.property(...inputs, (taken, version, bump, channel) => {
        const releases = releasesOf([version, ...taken]);
        const next = nextVersion(channel, { releases, last: { version }, lastStable: { version } }, bump).version;
        for (const candidate of [next, versionAfter(next, releases)]) {
          expect(taken).not.toContain(candidate);
          expect(semver.gt(candidate, version)).toBe(true);
        }
      }),
    );
  });
});

describe('floating tags', () => {
  const all = ['1.1.0', '1.1.1', '1.2.0', '2.0.0', '2.1.0-beta.9', '2.1.0-beta.10', '3.0.0-rc.1', '4.0.0-1'];

  it.each([
    ['2.0.0', ['2.0', '2', 'latest']],
    ['1.2.0', ['1.2', '1']],
    ['1.1.1', ['1.1']],
    ['1.1.0', []],
    ['2.1.0-beta.10', ['beta']],
    ['2.1.0-beta.9', []],
    ['4.0.0-1', []],
  ])('%s holds %j', (version, tags) => {
    expect(floatingTags(version, all)).toEqual(tags);
  });

  it('gives each tag to one version, and latest to the highest stable one', () => {
    fc.assert(
      fc.property(versions, (list) => {
        const held = list.flatMap((version) => floatingTags(version, list));
        expect(new Set(held).size).toBe(held.length);
        const latest = list.find((version) => floatingTags(version, list).includes('latest'));
        expect(latest ?? null).toBe(semver.maxSatisfying(list, '*'));
      }),
    );
  });
});

describe('branches', () => {
  it.each([
    ['main', STABLE],
    ['trunk', STABLE],
    ['1.x', maintenance('1.x')],
    ['1.x.x', maintenance('1.x')],
    ['12.34.x', maintenance('12.34.x')],
    ['beta', BETA],
    ['feature/1.x', undefined],
    ['mainline', undefined],
  ])('by default, %s is %j', (branch, channel) => {
    expect(channelOf(defaultBranchRules('trunk'), branch)).toEqual(channel);
  });

  it('follows globs, ranges and prerelease ids', () => {
    const rules = [{ name: 'release/*' }, { name: 'lts', range: '2.x.x' }, { name: 'pre/*', prerelease: true }];
    expect(channelOf(rules, 'release/1.4.x')).toEqual(maintenance('1.4.x'));
    expect(channelOf(rules, 'lts')).toEqual(maintenance('2.x'));
    expect(channelOf(rules, 'pre/new_ui')).toEqual({ kind: 'prerelease', id: 'pre-new-ui' });
  });

  it('refuses a prerelease id that would take a stable floating tag', () => {
    expect(() => channelOf([{ name: 'x', prerelease: 'latest' }], 'x')).toThrow(/cannot name/);
    expect(() => channelOf([{ name: '2', prerelease: true }], '2')).toThrow(/cannot name/);
  });
});

describe('tag formats', () => {
  it('reads back what it writes', () => {
    const format = fc.constantFrom('v${version}', '${version}', 'a/b@${version}', '${version}-base');
    fc.assert(
      fc.property(format, fc.oneof(stable, prerelease), (chosen, version) => {
        expect(versionInTag(chosen, formatTag(chosen, version))).toBe(version);
      }),
    );
  });

  it.each(['v1', 'v1.2', 'vv1.2.3', 'v01.2.3', 'base-v1.2.3', '1.2.3'])('does not take %s for a version', (tag) => {
    expect(versionInTag('v${version}', tag)).toBeUndefined();
  });

  it('drops build metadata, which a registry tag cannot hold', () => {
    expect(versionInTag('v${version}', 'v1.2.3+build-5')).toBe('1.2.3');
  });

  it.each(['v', '${version}${version}', '${name}-${version}', 'v ${version}', '-${version}', 'a..${version}'])(
    'finds fault with %s',
    (format) => expect(tagFormatProblem(format)).toBeTypeOf('string'),
  );
});
