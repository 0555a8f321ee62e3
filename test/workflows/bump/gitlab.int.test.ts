import { describe, expect, it } from 'vitest';
import { startFakeGitlab } from '../../support/fake-gitlab.ts';
import { livesThroughBumps } from './life-cycle.ts';
import { pipeline, unique } from './platform.ts';

describe('goldseal bump on a fake GitLab', () => {
  const context = livesThroughBumps(startFakeGitlab);

  it('describes the versions, digests, signer, tools and every version in between, and fires nothing', async () => {
    const { platform, shop, old, bump } = await context().arrange(
      {},
      { tools: { tofu: '1.10.0', sops: '3.9.0', jq: '1.7' } },
    );
    const subject = 'fix: thank @all, closes #12\n\nBREAKING CHANGE: first\n/merge\n\r/close';
    const tools = { tofu: '1.11.5', yq: '4.45.1', jq: '1.7' };
    const newest = await platform.release('1.2.0', { subject, tools, commands: ['tofu', 'yq'] });
    await bump();
    const [{ title, description }] = await shop.mergeRequests();
    expect(title).toBe('fix(deps): update runner to 1.2.0');
    expect(description).toContain(
      `| Version | \`1.0.0\` | \`1.2.0\` |\n| Digest | \`${old.digest}\` | \`${newest.digest}\` |`,
    );
    expect(description).toContain(context().world.job.identity);
    expect(description).toContain(
      '| `sops` | `3.9.0` | removed |\n| `tofu` | `1.10.0` | `1.11.5` |\n| `yq` | added | `4.45.1` |',
    );
    expect(description).toMatch(/Commands added: `yq`.*new in 1\.2\.0.*thank.*new in 1\.1\.0.*make 1\.1\.0/s);
    expect(description).not.toMatch(/jq|make 1\.0\.0|#12/);
    expect(context().forge.actions).toEqual([]);
  });

  it('writes nothing on a dry run, nor when the target has only moved on elsewhere', async () => {
    const { shop, bump } = await context().arrange({ labels: ['deps'] });
    const { requests } = context().forge;
    expect((await bump({ args: ['--dry-run'] })).bumps).toEqual(['1.1.0 opened']);
    expect([shop.branches(), await shop.mergeRequests()]).toEqual([['main'], []]);
    const [{ branch }] = (await bump()).results;
    const pushed = shop.git('rev-parse', branch);
    await shop.commit('docs: elsewhere', { 'README.md': 'hello' });
    requests.length = 0;
    expect((await bump()).bumps).toEqual(['1.1.0 unchanged']);
    expect(shop.git('rev-parse', branch)).toBe(pushed);
    expect(requests.filter(({ line }) => !line.startsWith('GET'))).toEqual([]);
  });

  it('goes on after a failing consumer, exits 3, and finishes on a rerun', async () => {
    const { forge, arrange } = context();
    const { platform, shop, old } = await arrange();
    const flaky = await forge.createRepo(unique('flaky'), { '.gitlab-ci.yml': pipeline(old.pin) });
    const consumers = [flaky.url, `${forge.url}/acme/missing.git`, shop.url];
    forge.failNext(new RegExp(`^POST .*/${flaky.id}/merge_requests$`), 403);
    const first = await platform.bump({ consumers });
    expect([first.code, first.bumps]).toEqual([3, ['failed', 'failed', '1.1.0 opened']]);
    expect(first.results.map(({ error }) => error?.code)).toEqual(['FORGE_DENIED', 'GIT_REMOTE_FAILED', undefined]);
    expect(first.stdout + first.stderr).not.toContain(forge.token);

    forge.failNext(/^POST .*merge_requests$/, 'drop');
    const second = await platform.bump({ consumers: [flaky.url, shop.url] });
    expect([second.code, second.bumps]).toEqual([0, ['1.1.0 opened', '1.1.0 unchanged']]);
    expect(await flaky.mergeRequests()).toHaveLength(1);
  });

  it('leaves it to a person where the same version was merged and undone', async () => {
    const { shop, old, bump } = await context().arrange({ autoMerge: true });
    await bump();
    await shop.merge(1);
    await shop.commit('revert: it broke', { '.gitlab-ci.yml': pipeline(old.pin) });
    expect([(await bump()).bumps, (await bump()).bumps]).toEqual([['1.1.0 opened'], ['1.1.0 unchanged']]);
    expect(await shop.willAutoMerge(2)).toBe(false);
  });

  it('does not auto-merge a larger step than was chosen', async () => {
    const { shop, bump } = await context().arrange({ autoMerge: 'patch' });
    await bump();
    expect(await shop.willAutoMerge(1)).toBe(false);
  });

  it("says that a job token is not enough, and takes a consumer's own token", async () => {
    const { forge, arrange } = context();
    const { platform, shop } = await arrange();
    const env = { ...forge.jobEnv(shop), GITLAB_TOKEN: '', SHOP: forge.token };
    const refused = await platform.bump({ consumers: [shop.url] }, { env });
    expect([refused.code, refused.error.code, shop.branches()]).toEqual([2, 'FORGE_TOKEN_MISSING', ['main']]);
    const given = await platform.bump({ consumers: [{ url: shop.url, token: 'env:SHOP' }] }, { env });
    expect(given.bumps).toEqual(['1.1.0 opened']);
  });
});
