import { afterAll, beforeAll, expect, it } from 'vitest';
import { createPlatform, pipeline, startWorld, unique } from './platform.ts';

const CI = '.gitlab-ci.yml';

/** The life of a bump, which is the same on every forge. Returns a function that gives the servers. */
export function livesThroughBumps(start) {
  let world;
  let forge;
  beforeAll(async () => {
    [world, forge] = await Promise.all([startWorld(), start()]);
  });
  afterAll(() => Promise.all([world?.stop(), forge?.stop()]));

  /** A consumer on 1.0.0, and a release 1.1.0 that it has not heard of. */
  async function arrange(settings = {}, first = {}) {
    const platform = createPlatform(world, { env: forge.env });
    const old = await platform.release('1.0.0', first);
    const shop = await forge.createRepo(unique('shop'), { [CI]: pipeline(old.pin) });
    const next = await platform.release('1.1.0');
    const bump = async (options) => {
      const result = await platform.bump({ consumers: [{ url: shop.url, ...settings }] }, options);
      expect(result.code, result.stderr).toBe(0);
      return result;
    };
    return { platform, shop, old, next, bump };
  }

  it('updates one merge request in place, gives a major its own, and closes what is not needed', async () => {
    const { platform, shop, next, bump } = await arrange({ labels: ['deps'], reviewers: ['person'] });
    const { bumps, results } = await bump();
    const [{ branch }] = results;
    expect(bumps).toEqual(['1.1.0 opened']);
    expect(shop.file(branch, CI)).toBe(pipeline(next.pin));
    expect(await shop.mergeRequests()).toMatchObject([{ source: branch, labels: ['deps'], reviewers: ['person'] }]);

    const [minor, major] = [await platform.release('1.2.0'), await platform.release('2.0.0')];
    expect((await bump()).bumps).toEqual(['1.2.0 updated', '2.0.0 opened']);
    expect(shop.file(branch, CI)).toBe(pipeline(minor.pin));
    expect(shop.file(`${branch}-major`, CI)).toBe(pipeline(major.pin));
    expect(shop.git('log', '--format=%s', `main..${branch}`)).toBe('fix(deps): update runner to 1.2.0');

    await shop.commit('chore: by hand', { [CI]: pipeline(minor.pin) });
    expect((await bump()).bumps).toEqual(['closed', '2.0.0 updated']);
    expect(shop.branches()).toEqual([`${branch}-major`, 'main']);

    // Our own closing is not a person's no.
    await shop.commit('revert: go back', { [CI]: pipeline(next.pin) });
    expect((await bump()).bumps).toEqual(['1.2.0 opened', '2.0.0 updated']);
    expect((await shop.mergeRequests()).map(({ state }) => state)).toEqual(['closed', 'open', 'open']);
  });

  it("respects a person's no for that version, and a person's commit until it is merged", async () => {
    const { platform, shop, bump } = await arrange();
    const [{ branch }] = (await bump()).results;
    await shop.close(1);
    expect((await bump()).bumps).toEqual(['1.1.0 declined']);
    await platform.release('1.1.1');
    expect((await bump()).bumps).toEqual(['1.1.1 opened']);

    const theirs = await shop.commit('fix: adapt', { 'notes.txt': 'mine' }, branch);
    const newest = await platform.release('1.2.0');
    for (const _ of ['first', 'again']) expect((await bump()).bumps).toEqual(['1.2.0 edited']);
    expect(shop.git('rev-parse', branch)).toBe(theirs);
    expect(await shop.comments(2)).toEqual([expect.stringMatching(/leaves it alone.*runner 1\.2\.0/)]);

    await shop.merge(2);
    expect((await bump()).bumps).toEqual(['1.2.0 opened']);
    expect([shop.file(branch, CI), shop.file(branch, 'notes.txt')]).toEqual([pipeline(newest.pin), 'mine']);
  });

  it('auto-merges by choice, but not where the new image drops a command that a job calls', async () => {
    const { platform, shop, bump } = await arrange({ autoMerge: true }, { commands: ['tofu', 'unused'] });
    await shop.requireChecks();
    const { stderr } = await bump();
    expect(await shop.willAutoMerge(1), stderr).toBe(true);

    await platform.release('1.2.0', { commands: ['terraform'] });
    expect((await bump()).bumps).toEqual(['1.2.0 updated']);
    const [{ description, state }] = await shop.mergeRequests();
    expect(description).toMatch(/^\*\*Warning: the new runner no longer has `tofu`, which jobs here call/);
    expect(description).toContain('`.gitlab-ci.yml:4`: job `plan` calls `tofu`');
    expect([state, await shop.willAutoMerge(1)]).toEqual(['open', false]);
  });

  return () => ({ world, forge, arrange });
}
