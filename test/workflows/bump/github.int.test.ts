import { describe, expect, it } from 'vitest';
import { startFakeGithub } from '../../support/fake-github.ts';
import { livesThroughBumps } from './life-cycle.ts';

describe('goldseal bump on a fake GitHub', () => {
  const context = livesThroughBumps(startFakeGithub);

  it('cuts long notes to fit, and still knows its own pull request', async () => {
    const { platform, shop, bump } = await context().arrange();
    for (let count = 0; count < 4; count++)
      platform.repo.commit(`fix: ${'é'.repeat(9000)}`, { 'images/runner/x': `${count}` });
    await platform.release('1.2.0');
    await bump();
    const [{ description }] = await shop.mergeRequests();
    expect(description).toMatch(/`1\.2\.0`.*does not fit here\._\n\n<!-- goldseal:bump /s);
    expect((await bump()).bumps).toEqual(['1.2.0 unchanged']);
  });

  it('warns where auto-merge is not allowed, and sets it on a rerun once it is', async () => {
    const { shop, bump } = await context().arrange({ autoMerge: 'minor' });
    shop.state.allowsAutoMerge = false;
    expect((await bump()).stderr).toContain('Auto merge is not allowed');
    shop.state.allowsAutoMerge = true;
    await bump();
    expect(await shop.willAutoMerge(1)).toBe(true);
  });
});
