import { expect, it } from 'vitest';
import { startGitea } from '../support/gitea.ts';
import { describeWith } from '../support/tools.ts';
import { behavesAsForge } from './contract.ts';

describeWith(['gitea'], 'a real Gitea', () => {
  const context = behavesAsForge(startGitea);

  it('does not ask for auto-merge where it would merge unchecked', async () => {
    const { repo, forge } = context();
    const number = await repo.openMergeRequest('topic/one');
    const start = () => forge.mergeRequests.startAutoMerge(number, repo.git('rev-parse', 'topic/one'));
    await expect(start()).rejects.toThrow('requires no status check');
    await repo.requireChecks();
    for (const _ of ['first', 'again']) await start();
    expect(await repo.willAutoMerge(number)).toBe(true);
    await forge.mergeRequests.cancelAutoMerge(number);
    expect(await repo.willAutoMerge(number)).toBe(false);
  });
});
